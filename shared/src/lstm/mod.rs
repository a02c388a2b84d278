//! A bidirectional LSTM over packed texts.
//!
//! A batch is its texts' tokens one after another, `[tokens, width]`, plus their [`Lengths`].
//! There is no padding, so none can cost time or leak into a result. The input side is one matrix
//! product; the recurrence is one fused op with its own backward pass.

#[cfg(feature = "train")]
mod autodiff;
#[cfg(feature = "cpu")]
mod cpu;
mod drag;
#[cfg(feature = "gpu")]
mod gpu;
mod lengths;
mod op;

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
#[cfg(feature = "cpu")]
pub use cpu::CpuScores;
pub use drag::{Rescore, Scoring};
#[cfg(feature = "gpu")]
pub use gpu::GpuScores;
pub use lengths::Lengths;
pub use op::{affine, recur, tanh};

use crate::model::Init;

/// Gates are laid out by direction (forward, reverse), then as input, forget, output, candidate.
#[derive(Module, Debug)]
pub struct PackedBiLstm {
    /// `d_input` to `8 * units`.
    pub input: Linear,
    /// `[2, units, 4 * units]`.
    pub recurrent: Param<Tensor<3>>,
}

impl PackedBiLstm {
    pub fn new(d_input: usize, units: usize, init: &mut Init) -> Self {
        Self {
            input: init.linear_with_fan(d_input, 8 * units, units),
            recurrent: init.by_fan([2, units, 4 * units], units),
        }
    }

    /// `[tokens, d_input]` to `[tokens, 2 * units]`: each token's forward, then reverse, state.
    pub fn forward(&self, inputs: Tensor<2>, lengths: &Lengths) -> Tensor<2> {
        recur(affine(&self.input, inputs), self.recurrent.val(), lengths)
    }
}
