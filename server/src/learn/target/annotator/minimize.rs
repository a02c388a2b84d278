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
    /// An iteration that gains less than this share of the starting value is the last.
    tolerance: f64,
}

impl Effort {
    pub const FULL: Self = Self { iterations: 200, tolerance: 1e-8 };
    /// For one turn of an alternation, whose next turn will move the optimum anyway.
    pub const TURN: Self = Self { iterations: 15, tolerance: 1e-5 };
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

/// The lowest point found from `start`, and the value there.
pub fn minimize(
    start: Vec<f64>,
    effort: Effort,
    function: impl Fn(&[f64]) -> Slope,
) -> Result<(Vec<f64>, f64)> {
    let first = function(&start);
    if start.is_empty() {
        return Ok((start, first.0));
    }
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY)
        .with_tolerance_cost(effort.tolerance * first.0.abs())?;
    let problem = Remembered { function, latest: (start.clone(), first).into() };
    let executor =
        Executor::new(problem, solver).configure(|state| state.param(start).max_iters(effort.iterations));
    let state = executor.run().context("the optimiser failed")?.state;
    Ok((state.best_param.context("the optimiser found no point")?, state.best_cost))
}
