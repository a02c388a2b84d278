use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

use super::{Attention, D_STATE, Dropout, Init, softmax_by_text};
use crate::archive::{ArchiveError, Reader};
use crate::lstm::Lengths;

const D_HIDDEN: usize = 50;

/// One task's attention over the encoder's states, and its output layers.
#[derive(Module, Debug)]
pub struct Head {
    attention: Attention,
    hidden: Linear,
    output: Linear,
}

pub struct HeadOutput {
    /// `[texts, outputs]`, before any softmax or sigmoid.
    pub logits: Tensor<2>,
    /// `[texts, tokens]`.
    pub attention: Tensor<2>,
}

impl Head {
    /// How many values its dropout takes for each text.
    pub const DROPPED_VALUES: usize = D_HIDDEN;

    pub fn new(outputs: usize, init: &mut Init) -> Self {
        Self {
            attention: Attention::new(D_STATE, init),
            hidden: init.linear(D_STATE, D_HIDDEN),
            output: init.linear(D_HIDDEN, outputs),
        }
    }

    /// Checks a stored head's large weights before a blank one is made to load them into, so that a
    /// header cannot ask for much more memory than the file takes.
    pub(crate) fn check_stored(reader: &Reader, prefix: &str, outputs: usize) -> Result<(), ArchiveError> {
        reader.floats(&format!("{prefix}.output.bias"), &[outputs])?;
        reader.floats(&format!("{prefix}.output.weight"), &[D_HIDDEN, outputs])?;
        reader.floats(&format!("{prefix}.hidden.weight"), &[D_STATE, D_HIDDEN])?;
        Ok(())
    }

    pub fn forward(&self, states: Tensor<2>, lengths: &Lengths, dropout: &mut Dropout) -> HeadOutput {
        let attention = softmax_by_text(self.attention.scores(states.clone()), lengths);
        let hidden = relu(self.hidden.forward(attention.clone().matmul(states)));
        HeadOutput { logits: self.output.forward(dropout.forward(hidden)), attention }
    }
}
