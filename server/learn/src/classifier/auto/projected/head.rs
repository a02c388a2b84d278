//! One linear layer on the projected vectors, which are pooled evenly or by attention.

use std::ops::Range;

use burn::module::Param;
use burn::prelude::*;
use half::slice::HalfFloatSliceExt;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::lstm::Lengths;
use r2a_shared::model::{Attention, Init, matrix, softmax_by_text, values};
use serde::{Deserialize, Serialize};

use super::excerpt::Excerpt;
use crate::classifier::calibration::Calibration;
use crate::classifier::{ModelOutput, Text, normalized};
use crate::score::highest;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    Attention,
}

#[derive(Module, Debug)]
pub struct Head {
    attention: Option<Attention>,
    weights: Param<Tensor<2>>,
    biases: Param<Tensor<2>>,
}

fn prefix(attends: bool) -> &'static str {
    if attends { "head.attention" } else { "head.mean" }
}

impl Head {
    pub fn load(
        reader: &Reader,
        pooling: Pooling,
        width: usize,
        classes: usize,
        device: &Device,
    ) -> Result<Self, ArchiveError> {
        let attends = pooling == Pooling::Attention;
        // Checked first, so that a header cannot ask for more memory than the file's weights take.
        reader.floats(&format!("{}.weights", prefix(attends)), &[width, classes])?;
        let init = &mut Init::new(0, "blank", device);
        let blank = Self {
            attention: attends.then(|| Attention::new(width, init)),
            weights: init.uniform([width, classes], 1e-3),
            biases: init.uniform([1, classes], 1e-3),
        };
        reader.module(prefix(attends), blank)
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.module(prefix(self.attention.is_some()), self);
    }

    /// Without attention, a word's weight is its share of what speaks for the chosen class.
    /// The words outside a text's excerpt have none.
    pub fn read(&self, texts: &[&Text], excerpts: &[Excerpt], calibration: &Calibration) -> Vec<ModelOutput> {
        let lengths = Lengths::new(excerpts.iter().map(Excerpt::size));
        let device = self.biases.device();
        let [width, classes] = self.weights.dims();
        let rows: Vec<_> = excerpts.iter().map(|excerpt| &excerpt.vectors[..]).collect();
        let vectors = matrix(rows.concat().to_f32_vec(), width, &device);
        let scores = match &self.attention {
            Some(attention) => attention.scores(vectors.clone()),
            None => Tensor::zeros([lengths.tokens(), 1], &device),
        };
        let votes = vectors.matmul(self.weights.val());
        let attention = softmax_by_text(scores, &lengths);
        let logits = values(attention.clone().matmul(votes.clone()) + self.biases.val());
        let attention = values(attention.sum_dim(0));
        let votes = values(votes.clone() - votes.mean_dim(1));
        let output = |(text, rows): (usize, Range<usize>)| {
            let logits = calibration.apply(&logits[text * classes..][..classes]);
            let mut weights = vec![0.0; texts[text].words.len()];
            for (word, row) in excerpts[text].words().zip(rows) {
                let support = || votes[row * classes + highest(&logits)].max(0.0);
                weights[word] = if self.attention.is_some() { attention[row] } else { support() };
            }
            ModelOutput::new(logits, normalized(weights))
        };
        lengths.ranges().enumerate().map(output).collect()
    }
}
