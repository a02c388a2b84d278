//! L-BFGS, for a function that gives its value and its gradient in one pass.

use std::cell::RefCell;

use anyhow::{Context, Result};
use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

const MEMORY: usize = 10;

#[derive(Clone, Copy)]
pub struct Effort {
    iterations: u64,
    /// In nats, and not a share of the loss, most of which no parameter can change.
    least_gain: f64,
}

impl Effort {
    pub const FULL: Self = Self { iterations: 200, least_gain: 1e-5 };
    /// For one turn of an alternation, whose next turn will move the optimum anyway.
    pub const TURN: Self = Self { iterations: 15, least_gain: 0.02 };
}

pub type Slope = (f64, Vec<f64>);

/// argmin asks for the value and the gradient at a point apart, so the latest pair is kept.
struct Remembered<F> {
    function: F,
    latest: RefCell<(Vec<f64>, Slope)>,
}

impl<F: Fn(&[f64]) -> Slope> Remembered<F> {
    fn at<T>(&self, point: &[f64], take: impl Fn(&Slope) -> T) -> Result<T> {
        let mut latest = self.latest.borrow_mut();
        if latest.0 != point {
            *latest = (point.into(), (self.function)(point));
        }
        Ok(take(&latest.1))
    }
}

impl<F: Fn(&[f64]) -> Slope> CostFunction for Remembered<F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64> {
        self.at(point, |slope| slope.0)
    }
}

impl<F: Fn(&[f64]) -> Slope> Gradient for Remembered<F> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>> {
        self.at(point, |slope| slope.1.clone())
    }
}

/// The lowest point found from `start`, and the value there. `curvature` is a rough guess at the
/// second derivative along each coordinate. Where those differ by thousands, L-BFGS stalls without it.
pub fn minimize(
    start: &[f64],
    curvature: impl IntoIterator<Item = f64>,
    effort: Effort,
    function: impl Fn(&[f64]) -> Slope,
) -> Result<(Vec<f64>, f64)> {
    if start.is_empty() {
        return Ok((Vec::new(), function(start).0));
    }
    let units: Vec<_> = curvature.into_iter().map(|curvature| curvature.sqrt().recip()).collect();
    let in_units =
        |values: &[f64]| -> Vec<_> { values.iter().zip(&units).map(|(value, unit)| value * unit).collect() };
    let function = |point: &[f64]| {
        let (value, gradient) = function(&in_units(point));
        (value, in_units(&gradient))
    };
    let start: Vec<_> = start.iter().zip(&units).map(|(value, unit)| value / unit).collect();
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY).with_tolerance_cost(effort.least_gain)?;
    let executor = Executor::new(Remembered { function, latest: RefCell::default() }, solver);
    let state = executor
        .configure(|state| state.param(start).max_iters(effort.iterations))
        .run()
        .context("the optimiser failed")?
        .state;
    Ok((in_units(&state.best_param.context("the optimiser found no point")?), state.best_cost))
}
