//! The little linear algebra that the regressions share.

use burn::prelude::*;
use r2a_shared::model::matrix;

const MAX_ITERATIONS: usize = 100;
/// Of the residual's length, as a share of the first.
const TOLERANCE: f32 = 0.005;

/// These products are too small to gain from a GPU.
pub fn on_cpu(values: Vec<f32>, columns: usize) -> Tensor<2> {
    matrix(values, columns, &Device::flex())
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Solves `product(x) + penalty x = b` for each row `b` of `targets`, which are `width` wide.
/// Each row has its own steps, and they share the calls of `product`.
pub fn conjugate_gradients(
    targets: Vec<f32>,
    width: usize,
    penalty: f32,
    product: impl Fn(&[f32]) -> Vec<f32>,
) -> Vec<f32> {
    let mut residuals = targets;
    let mut directions = residuals.clone();
    let mut solutions = vec![0.0; residuals.len()];
    let enough: Vec<_> = residuals.chunks(width).map(|own| TOLERANCE.powi(2) * dot(own, own)).collect();
    for _ in 0..MAX_ITERATIONS {
        let squares: Vec<_> = residuals.chunks(width).map(|own| dot(own, own)).collect();
        let open: Vec<_> = (0..squares.len()).filter(|&row| squares[row] > enough[row].max(1e-12)).collect();
        if open.is_empty() {
            break;
        }
        let mut products = product(&directions);
        for row in open {
            let [solution, residual, direction, product] =
                [&mut solutions, &mut residuals, &mut directions, &mut products]
                    .map(|all| &mut all[row * width..][..width]);
            add_scaled(product, penalty, direction);
            let step = squares[row] / dot(direction, product);
            add_scaled(solution, step, direction);
            add_scaled(residual, -step, product);
            let kept = dot(residual, residual) / squares[row];
            direction.iter_mut().zip(&*residual).for_each(|(own, residual)| *own = residual + kept * *own);
        }
    }
    solutions
}
