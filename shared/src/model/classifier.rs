use burn::prelude::*;

use super::{Batch, Dropout, Head, Prediction};
use crate::lstm::PackedBiLstm;

/// The target task's network: R2A's encoder under a head of its own. It reads the text alone.
#[derive(Module, Debug)]
pub struct Classifier {
    pub encoder: PackedBiLstm,
    pub head: Head,
}

impl Classifier {
    pub fn forward(&self, batch: &Batch, dropout: &mut Dropout) -> Prediction {
        let states = self.encoder.forward(batch.embedded.clone(), &batch.lengths);
        self.head.forward(states, &batch.lengths, dropout)
    }
}
