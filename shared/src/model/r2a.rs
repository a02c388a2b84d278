use burn::nn::Linear;
use burn::prelude::*;

use super::{Batch, D_INVARIANT, D_STATE, ENCODER_UNITS, Generator, Head, Init, LanguageModel};
use crate::lstm::{PackedBiLstm, affine};

/// The whole network but for the critic, which is trained against it and then dropped.
#[derive(Module, Debug)]
pub struct R2a {
    pub encoder: PackedBiLstm,
    /// One for each source task.
    pub heads: Vec<Head>,
    pub language_model: LanguageModel,
    pub invariant_map: Linear,
    pub generator: Generator,
}

impl R2a {
    pub fn new(d_embedding: usize, task_outputs: impl IntoIterator<Item = usize>, init: &mut Init) -> Self {
        Self {
            encoder: PackedBiLstm::new(d_embedding, ENCODER_UNITS, init),
            heads: task_outputs.into_iter().map(|outputs| Head::new(outputs, init)).collect(),
            language_model: LanguageModel::new(init),
            invariant_map: init.linear(D_STATE, D_INVARIANT),
            generator: Generator::new(init),
        }
    }

    pub fn encode(&self, batch: &Batch) -> Tensor<2> {
        batch.read_by(&self.encoder)
    }

    /// From the encoder's states to all that the generator can do without a rationale.
    pub fn prepare_generator(&self, states: Tensor<2>) -> Tensor<2> {
        self.generator.prepare(affine(&self.invariant_map, states))
    }
}
