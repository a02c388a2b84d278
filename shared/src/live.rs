//! Highlight to attention, split so that a drag repeats as little as possible.

use burn::prelude::*;

use crate::bundle::Bundle;
use crate::lstm::{Lengths, Rescore};
use crate::model::{Batch, Dropout, rationale_features};
use crate::text::{MarkCounts, OpenCounts, Span, Tokens};

/// An encoded text, ready for any number of highlights.
pub struct OpenText {
    prepared: Tensor<2>,
    lengths: Lengths,
}

impl OpenText {
    /// Encodes the pieces of one or more texts, none of them empty.
    pub fn new<'a>(bundle: &Bundle, texts: impl IntoIterator<Item = &'a [u32]>) -> Self {
        let device = bundle.model.invariant_map.weight.device();
        let batch = Batch::new(texts, &bundle.lexicon, &mut Dropout::off(), &device);
        Self::of_states(bundle, bundle.model.encode(&batch), batch.lengths)
    }

    pub fn of_states(bundle: &Bundle, states: Tensor<2>, lengths: Lengths) -> Self {
        Self { prepared: bundle.model.prepare_generator(states), lengths }
    }

    /// The generator's score for each piece. Read them back and pass them to [`Self::attention`].
    pub fn scores(&self, bundle: &Bundle, marks: &[bool], frequencies: &[f32]) -> Tensor<2> {
        let features = rationale_features(marks, frequencies, &self.prepared.device());
        bundle.model.generator.scores(self.prepared.clone(), features, &self.lengths)
    }

    /// Each text's softmax over its pieces. On a GPU this would take five more dispatches.
    pub fn attention(&self, scores: &TensorData) -> Vec<Vec<f32>> {
        let scores: Vec<f32> = scores.iter().collect();
        self.lengths.ranges().map(|text| softmax(&scores[text])).collect()
    }
}

/// One text under the pointer, on the kernels `K`.
pub struct Dragged<K> {
    tokens: Tokens,
    counts: OpenCounts,
    kernels: K,
}

impl<K: Rescore> Dragged<K> {
    /// The text must have a piece. `stored` is from its task's other texts.
    pub fn new(bundle: &Bundle, tokens: Tokens, stored: &MarkCounts) -> Self {
        let kernels =
            K::new(bundle.model.generator.scoring(), OpenText::new(bundle, [&tokens.ids[..]]).prepared);
        Self { counts: stored.open(&tokens.ids), tokens, kernels }
    }

    /// By word.
    pub async fn attention(&mut self, highlights: &[Span]) -> Result<Vec<f32>, String> {
        let marks = self.tokens.marks(highlights);
        let features = marks
            .iter()
            .zip(self.counts.frequencies(&marks))
            .map(|(&mark, frequency)| [mark.into(), frequency]);
        let weights = self.tokens.sum_by_word(&softmax(&self.kernels.scores(features.collect()).await?));
        let is_sound = weights.iter().all(|weight| weight.is_finite());
        is_sound.then_some(weights).ok_or_else(|| "the device returned values that are not numbers".into())
    }
}

pub(crate) fn softmax(scores: &[f32]) -> Vec<f32> {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let weights: Vec<f32> = scores.iter().map(|score| (score - highest).exp()).collect();
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    weights.into_iter().map(|weight| weight / total as f32).collect()
}
