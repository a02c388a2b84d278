use burn::module::Param;
use burn::prelude::*;

use super::{Attention, D_INVARIANT, Init, matrix};
use crate::lstm::{Lengths, PackedBiLstm, Scoring, affine, recur};

const UNITS: usize = 25;
const D_RATIONALE: usize = 2;

/// Turns a rationale into attention scores.
///
/// Its LSTM reads `[invariant vector; rationale bit; frequency]`. The input weights are kept in
/// two parts, because a new highlight changes only the last two inputs.
#[derive(Module, Debug)]
pub struct Generator {
    lstm: PackedBiLstm,
    rationale: Param<Tensor<2>>,
    attention: Attention,
}

impl Generator {
    pub fn new(init: &mut Init) -> Self {
        Self {
            lstm: PackedBiLstm::new(D_INVARIANT, UNITS, init),
            rationale: init.by_fan([D_RATIONALE, 8 * UNITS], UNITS),
            attention: Attention::new(2 * UNITS, init),
        }
    }

    /// The part of the work that no highlight changes.
    pub fn prepare(&self, invariant: Tensor<2>) -> Tensor<2> {
        affine(&self.lstm.input, invariant)
    }

    /// `[tokens, 1]`, from [`Self::prepare`] and [`rationale_features`].
    pub fn scores(&self, prepared: Tensor<2>, features: Tensor<2>, lengths: &Lengths) -> Tensor<2> {
        let gates = features.matmul(self.rationale.val()) + prepared;
        self.attention.scores(recur(gates, self.lstm.recurrent.val(), lengths))
    }

    /// What [`Self::scores`] reads, for the kernels that stand in for it during a drag.
    pub fn scoring(&self) -> Scoring {
        let Attention { hidden, query } = &self.attention;
        Scoring {
            rationale: self.rationale.val(),
            recurrent: self.lstm.recurrent.val(),
            hidden: hidden.weight.val(),
            bias: hidden.bias.as_ref().expect("every layer is made with a bias").val(),
            query: query.val(),
        }
    }
}

/// `[tokens, 2]`: each piece's rationale bit, and how often the task marks that piece.
pub fn rationale_features(marks: &[bool], frequencies: &[f32], device: &Device) -> Tensor<2> {
    let pairs = marks.iter().zip(frequencies).flat_map(|(&mark, &frequency)| [f32::from(mark), frequency]);
    matrix(pairs.collect(), D_RATIONALE, device)
}
