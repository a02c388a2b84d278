use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::softmax;

use super::{Init, matrix};
use crate::lstm::{Lengths, affine, tanh};

const D_HIDDEN: usize = 50;

/// Scores each token as `query . tanh(hidden(u))`.
#[derive(Module, Debug)]
pub struct Attention {
    pub(super) hidden: Linear,
    pub(super) query: Param<Tensor<2>>,
}

impl Attention {
    pub fn new(d_input: usize, init: &mut Init) -> Self {
        Self { hidden: init.linear(d_input, D_HIDDEN), query: init.uniform([D_HIDDEN, 1], 0.1) }
    }

    /// `[tokens, d_input]` to `[tokens, 1]`.
    pub fn scores(&self, inputs: Tensor<2>) -> Tensor<2> {
        tanh(affine(&self.hidden, inputs)).matmul(self.query.val())
    }
}

/// Scores, `[tokens, 1]`, to attention, `[texts, tokens]`.
pub fn softmax_by_text(scores: Tensor<2>, lengths: &Lengths) -> Tensor<2> {
    let tokens = lengths.tokens();
    let mut outside = vec![-1e9; lengths.texts() * tokens];
    for (row, text) in outside.chunks_exact_mut(tokens).zip(lengths.ranges()) {
        row[text].fill(0.0);
    }
    let outside = matrix(outside, tokens, &scores.device());
    softmax(outside + scores.reshape([1, tokens]), 1)
}

/// The mean over rows of one minus their cosine.
pub fn cosine_distance(a: Tensor<2>, b: Tensor<2>) -> Tensor<1> {
    let dot = |a: &Tensor<2>, b: &Tensor<2>| (a.clone() * b.clone()).sum_dim(1);
    let norms = (dot(&a, &a) * dot(&b, &b)).clamp_min(1e-16).sqrt();
    1.0 - (dot(&a, &b) / norms).mean()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::values;

    #[test]
    fn each_text_attends_to_its_own_tokens() {
        let scores = matrix(vec![0.0, 3f32.ln(), 50.0], 1, &Device::flex());
        let attention = values(softmax_by_text(scores, &Lengths::new([2, 1])));
        for (found, expected) in attention.iter().zip([0.25, 0.75, 0.0, 0.0, 0.0, 1.0]) {
            assert!((found - expected).abs() < 1e-6, "{attention:?}");
        }
    }

    #[test]
    fn cosine_distance_ignores_scale() {
        let a = matrix(vec![3.0, 4.0, 1.0, 0.0], 2, &Device::flex());
        let b = matrix(vec![10.0, 0.0, 0.0, 0.1], 2, &Device::flex());
        assert!((values(cosine_distance(a, b))[0] - (0.4 + 1.0) / 2.0).abs() < 1e-6);
    }
}
