//! Principal component analysis.

use nalgebra::DMatrix;

/// The `count` leading eigenvectors of a covariance, as columns, and the variance along each.
pub fn leading_axes(covariance: DMatrix<f64>, count: usize) -> (DMatrix<f64>, Vec<f64>) {
    let eigen = covariance.symmetric_eigen();
    let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.truncate(count);
    (eigen.eigenvectors.select_columns(&order), order.iter().map(|&axis| eigen.eigenvalues[axis]).collect())
}
