use std::ops::Range;

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use r2a_shared::lstm::Lengths;
use r2a_shared::model::{Dropout, Init, indices};

use crate::pooling::max_by_text;
use crate::score::as_attention;

const WINDOWS: [usize; 3] = [3, 4, 5];
/// The places in all the windows together.
const SLOTS: usize = 12;
const FILTERS: usize = 20;
pub const D_SENTENCE: usize = WINDOWS.len() * FILTERS;

#[derive(Module, Debug)]
pub struct Network {
    /// `[d_embedding, SLOTS * FILTERS]`: what a word adds to each filter from each place in its window.
    filters: Param<Tensor<2>>,
    biases: Param<Tensor<2>>,
    /// Says of a sentence whether it is a rationale for each class or, last, for none.
    /// The sentence classifier. A field's name is part of the stored format.
    pub judge: Linear,
    output: Linear,
}

/// Sentences, as rows of a table of only the words that they use.
pub struct Sentences {
    /// The table's words, in order.
    pub words: Vec<u32>,
    rows: Vec<usize>,
    pub lengths: Lengths,
}

impl Sentences {
    pub fn new<'a>(sentences: impl Iterator<Item = &'a [u32]> + Clone) -> Self {
        let mut words: Vec<_> = sentences.clone().flatten().copied().collect();
        words.sort_unstable();
        words.dedup();
        let rows = sentences.clone().flatten().map(|id| words.partition_point(|word| word < id)).collect();
        Self { words, rows, lengths: Lengths::new(sentences.map(<[_]>::len)) }
    }
}

impl Network {
    pub fn new(d_embedding: usize, classes: usize, init: &mut Init) -> Self {
        let fan = 4 * d_embedding;
        Self {
            filters: init.by_fan([d_embedding, SLOTS * FILTERS], fan),
            biases: init.by_fan([1, D_SENTENCE], fan),
            judge: init.linear(D_SENTENCE, classes + 1),
            output: init.linear(D_SENTENCE, classes),
        }
    }

    /// From the `vectors` of `sentences.words` to `[sentences, D_SENTENCE]`. A window starts at each
    /// piece, and reads zeros past the sentence's end.
    pub fn encode(&self, vectors: Tensor<2>, sentences: &Sentences) -> Tensor<2> {
        let device = vectors.device();
        let blank = sentences.words.len() * SLOTS;
        // Each distinct word is multiplied once, and the windows only add up those products.
        let products = vectors.matmul(self.filters.val()).reshape([blank, FILTERS]);
        let products = Tensor::cat(vec![products, Tensor::zeros([1, FILTERS], &device)], 0);
        let mut first_slot = 0;
        let convolved = WINDOWS.map(|size| {
            let slot = |offset: usize| {
                let pick = move |at: usize, end| {
                    if at < end { sentences.rows[at] * SLOTS + first_slot + offset } else { blank }
                };
                let picks = sentences
                    .lengths
                    .ranges()
                    .flat_map(|Range { start, end }| (start..end).map(move |at| pick(at + offset, end)));
                products.clone().select(0, indices(picks, &device))
            };
            let sum = (1..size).fold(slot(0), |sum, offset| sum + slot(offset));
            first_slot += size;
            sum
        });
        relu(max_by_text(Tensor::cat(convolved.into(), 1), &sentences.lengths) + self.biases.val())
    }

    /// Each text's logits, and each sentence's weight: its likeliest class's probability of having it
    /// as a rationale. `texts` counts sentences. The judge learns nothing here.
    pub fn classify(
        &self,
        encoded: Tensor<2>,
        texts: &Lengths,
        dropout: &mut Dropout,
    ) -> (Tensor<2>, Tensor<2>) {
        let [_, classes] = self.output.weight.dims();
        let weights =
            softmax(self.judge.valid().forward(encoded.clone()), 1).narrow(1, 0, classes).max_dim(1);
        let members: Vec<_> = texts.ranges().map(|text| vec![1.0; text.len()]).collect();
        let sums = as_attention(&members, &encoded.device()).matmul(encoded * weights.clone());
        (self.output.forward(dropout.forward(sums)), weights)
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::model::{matrix, values};

    use super::*;

    #[test]
    fn encoding_is_a_convolution_within_each_sentence() {
        let device = Device::flex();
        let network = Network::new(1, 2, &mut Init::new(0, "test", &device));
        let sentences: [&[u32]; 2] = [&[7, 3, 7, 9, 4, 3], &[9]];
        let packed = Sentences::new(sentences.into_iter());
        let vector = |word: u32| word as f32 - 5.0;
        let vectors = matrix(packed.words.iter().copied().map(vector).collect(), 1, &device);
        let found = values(network.encode(vectors, &packed));
        let filters = values(network.filters.val());
        let biases = values(network.biases.val());
        for (index, found) in found.into_iter().enumerate() {
            let sentence = sentences[index / D_SENTENCE];
            let column = index % D_SENTENCE;
            let (size, first_slot) = [(3, 0), (4, 3), (5, 7)][column / FILTERS];
            let window = |start: usize| -> f32 {
                let words = sentence[start..].iter().take(size).zip(first_slot..);
                words.map(|(&word, slot)| vector(word) * filters[slot * FILTERS + column % FILTERS]).sum()
            };
            let expected = (0..sentence.len()).map(window).fold(f32::MIN, f32::max) + biases[column];
            assert!((found - expected.max(0.0)).abs() < 1e-5, "value {index}");
        }
    }
}
