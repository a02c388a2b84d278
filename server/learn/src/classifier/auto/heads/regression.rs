//! Weighted linear regressions: ridge, by conjugate gradients, and logistic. A few dozen products with the rows are enough.

use burn::prelude::*;
use burn::tensor::activation::softmax;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::model::values;

use crate::algebra::{add_scaled, conjugate_gradients, on_cpu};

/// The weight of the squared norm, for rows whose own is about 1.
const PENALTY: f32 = 1.0;
const LOGISTIC_PENALTY: f32 = 0.01;
const MAX_ITERATIONS: usize = 100;

/// The rows of one regression.
pub struct Regression {
    width: usize,
    classes: usize,
    rows: Vec<f32>,
    /// A row's target is 1 for its class, if it has one, and 0 for the others.
    targets: Vec<Option<usize>>,
    weights: Vec<f32>,
}

/// An affine map from vectors to a score for each class.
#[derive(Clone)]
pub struct Linear {
    /// `[width, classes]`.
    weights: Tensor<2>,
    biases: Vec<f32>,
}

impl Regression {
    pub fn new(width: usize, classes: usize) -> Self {
        Self { width, classes, rows: Vec::new(), targets: Vec::new(), weights: Vec::new() }
    }

    pub fn add(&mut self, row: &[f32], class: Option<usize>, weight: f32) {
        self.rows.extend(row);
        self.targets.push(class);
        self.weights.push(weight);
    }

    /// The rows' weighted mean, and each class's share of the weight.
    fn means(&self) -> (Vec<f32>, Vec<f32>) {
        let Self { width, classes, .. } = *self;
        let total: f32 = self.weights.iter().sum();
        let mut centre = vec![0.0; width];
        let mut shares = vec![0.0; classes];
        for ((row, target), weight) in self.rows.chunks(width).zip(&self.targets).zip(&self.weights) {
            let share = weight / total;
            add_scaled(&mut centre, share, row);
            target.iter().for_each(|&class| shares[class] += share);
        }
        (centre, shares)
    }

    /// Logistic regression, by accelerated gradient descent. Its scores are log-odds over `scale`. Each row needs a class.
    pub fn solve_logistic(self, scale: f32) -> Linear {
        let Self { width, classes, .. } = self;
        let (centre, shares) = self.means();
        // For rows of length 1, the curvature is about the weight of the largest class.
        let step = (shares.iter().copied().fold(0.0, f32::max) * self.weights.iter().sum::<f32>()).recip();
        let priors = on_cpu(shares.iter().map(|share| share.max(1e-6).ln()).collect(), classes);
        let targets =
            self.targets.iter().flat_map(|&own| (0..classes).map(move |class| f32::from(own == Some(class))));
        let targets = on_cpu(targets.collect(), classes);
        let centre = on_cpu(centre, width);
        let rows = on_cpu(self.rows, width) - centre.clone();
        let weighted = (rows.clone() * on_cpu(self.weights, 1)).transpose();
        let mut weights = on_cpu(vec![0.0; width * classes], classes);
        let mut ahead = weights.clone();
        for iteration in 0..MAX_ITERATIONS {
            let errors = softmax(rows.clone().matmul(ahead.clone()) + priors.clone(), 1) - targets.clone();
            let next = ahead * (1.0 - 2.0 * step * LOGISTIC_PENALTY) - weighted.clone().matmul(errors) * step;
            ahead = next.clone() + (next.clone() - weights) * (iteration as f32 / (iteration + 3) as f32);
            weights = next;
        }
        Linear { biases: values((priors - centre.matmul(weights.clone())) / scale), weights: weights / scale }
    }

    /// Ridge regression. It needs a row.
    pub fn solve(mut self) -> Linear {
        let Self { width, classes, .. } = self;
        let (centre, shares) = self.means();
        let mut targets = Vec::with_capacity(self.weights.len() * classes);
        for ((row, &target), weight) in self.rows.chunks_mut(width).zip(&self.targets).zip(&self.weights) {
            let root = weight.sqrt();
            row.iter_mut().zip(&centre).for_each(|(value, mean)| *value = root * (*value - mean));
            targets
                .extend((0..classes).map(|class| root * (f32::from(target == Some(class)) - shares[class])));
        }
        let weights =
            on_cpu(least_squares(on_cpu(self.rows, width), on_cpu(targets, classes)), width).transpose();
        let offsets = values(on_cpu(centre, width).matmul(weights.clone()));
        Linear { weights, biases: shares.iter().zip(offsets).map(|(share, offset)| share - offset).collect() }
    }
}

/// The weights, as `[classes, width]`.
fn least_squares(rows: Tensor<2>, targets: Tensor<2>) -> Vec<f32> {
    let width = rows.dims()[1];
    let product = |directions: &[f32]| {
        let scores = rows.clone().matmul(on_cpu(directions.into(), width).transpose());
        values(scores.transpose().matmul(rows.clone()))
    };
    conjugate_gradients(values(targets.transpose().matmul(rows.clone())), width, PENALTY, product)
}

impl Linear {
    pub fn classes(&self) -> usize {
        self.biases.len()
    }

    /// `[rows, classes]`.
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        const ROWS_AT_ONCE: usize = 1024;
        let width = self.weights.dims()[0];
        let products = |rows: &[f32]| values(on_cpu(rows.into(), width).matmul(self.weights.clone()));
        let mut scores: Vec<_> = rows.chunks(ROWS_AT_ONCE * width).flat_map(products).collect();
        scores.chunks_mut(self.classes()).for_each(|row| add_scaled(row, 1.0, &self.biases));
        scores
    }

    pub fn write(&self, writer: &mut Writer, name: &str) {
        writer.tensor(&format!("{name}.weights"), self.weights.clone());
        writer.floats(&format!("{name}.biases"), &[self.classes()], &self.biases);
    }

    pub fn load(reader: &Reader, name: &str, width: usize, classes: usize) -> Result<Self, ArchiveError> {
        Ok(Self {
            weights: reader.tensor(&format!("{name}.weights"), [width, classes], &Device::flex())?,
            biases: reader.floats(&format!("{name}.biases"), &[classes])?,
        })
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;
    use r2a_shared::random::seeded;
    use rand::RngExt;

    use super::*;

    #[test]
    fn logistic_scores_are_the_log_odds_of_each_kind_of_row() {
        let mut regression = Regression::new(2, 2);
        for (row, class, weight) in
            [([1.0, 0.0], 0, 30.0), ([1.0, 0.0], 1, 10.0), ([0.0, 1.0], 0, 10.0), ([0.0, 1.0], 1, 30.0)]
        {
            regression.add(&row, Some(class), weight);
        }
        let scores = regression.solve_logistic(2.0).apply(&[1.0, 0.0]);
        assert!((2.0 * (scores[0] - scores[1]) - 3f32.ln()).abs() < 0.02, "{scores:?}");
    }

    #[test]
    fn it_solves_the_normal_equations_and_leaves_the_bias_free() {
        let mut random = seeded(0, "test", 0);
        let (count, width, classes) = (40, 7, 3);
        let rows = DMatrix::from_fn(count, width + 1, |_, column| match column == width {
            true => 1.0,
            false => random.random_range(0.0..1.0f32),
        });
        let class_of = |row: usize| Some(row % 4).filter(|&class| class < classes - 1);
        let weights =
            DMatrix::from_fn(count, count, |row, column| f32::from(row == column) * (1 + row % 3) as f32);
        let mut regression = Regression::new(width, classes);
        let plain = rows.columns(0, width).transpose();
        for (row, vector) in plain.as_slice().chunks(width).enumerate() {
            regression.add(vector, class_of(row), weights[(row, row)]);
        }
        let found = regression.solve().apply(plain.as_slice());

        let targets = DMatrix::from_fn(count, classes, |row, class| f32::from(class_of(row) == Some(class)));
        let penalty = DMatrix::from_fn(width + 1, width + 1, |a, b| PENALTY * f32::from(a == b && a < width));
        let weighted = rows.transpose() * weights;
        let exact = &rows * (&weighted * &rows + penalty).lu().solve(&(weighted * targets)).unwrap();
        let error =
            found.iter().zip(exact.transpose().iter()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(error < 0.005, "{error}");
    }
}
