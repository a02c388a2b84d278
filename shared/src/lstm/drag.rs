//! The generator's scores for a highlight that keeps changing, by kernels that do all of it at once.
//! Tests hold each to [`crate::model::Generator::scores`].

use burn::prelude::*;

/// The generator's weights, past the input side that no highlight changes.
pub struct Scoring {
    /// `[2, 8 * units]`.
    pub rationale: Tensor<2>,
    pub recurrent: Tensor<3>,
    /// `[2 * units, hidden]`.
    pub hidden: Tensor<2>,
    pub bias: Tensor<1>,
    /// `[hidden, 1]`.
    pub query: Tensor<2>,
}

/// One text on one kind of device.
pub trait Rescore {
    /// `prepared` is from [`crate::model::Generator::prepare`].
    fn new(weights: Scoring, prepared: Tensor<2>) -> Self;

    /// From each piece's rationale bit and frequency. It fails only if the device does.
    fn scores(&mut self, features: Vec<[f32; 2]>) -> impl Future<Output = Result<Vec<f32>, String>>;
}
