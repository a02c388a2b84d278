//! What one model's heads make of a text, and what several models' do together.

use super::SHARPNESS;
use crate::algebra::add_scaled;
use crate::classifier::normalized;

pub struct Scores {
    /// By the words that would be marked, and by all the words.
    pub logits: [Vec<f32>; 2],
    /// `[words, classes]`.
    pub(super) words: Vec<f32>,
}

pub struct Mix {
    pub logits: Vec<f32>,
    /// `[words, classes]`.
    pub(super) words: Vec<f32>,
}

impl Mix {
    /// Each model comes with its two candidates' weights. The logits are added, and the words' scores averaged.
    pub fn of<'a>(models: impl Iterator<Item = ([f32; 2], &'a Scores)> + Clone) -> Self {
        let total = models.clone().flat_map(|(weights, _)| weights).sum::<f32>().max(1e-6);
        let mut mix = Self { logits: Vec::new(), words: Vec::new() };
        for (weights, own) in models {
            mix.logits.resize(own.logits[0].len(), 0.0);
            mix.words.resize(own.words.len(), 0.0);
            for (weight, logits) in weights.into_iter().zip(&own.logits) {
                add_scaled(&mut mix.logits, weight, logits);
            }
            add_scaled(&mut mix.words, weights.iter().sum::<f32>() / total, &own.words);
        }
        mix
    }

    pub(super) fn of_class(&self, class: usize) -> impl Iterator<Item = f32> + Clone {
        self.words.chunks(self.logits.len()).map(move |word| word[class])
    }

    /// By word, summing to 1. A word counts most if it would be marked for `class`, and half as much if for another.
    pub fn word_weights(&self, class: usize) -> Vec<f32> {
        let weight = |word: &[f32]| {
            let score = SHARPNESS * (word[class] + word.iter().sum::<f32>()) / 2.0;
            // The cube of a softplus, so that a long text's other words take little.
            score.min(50.0).exp().ln_1p().powi(3)
        };
        normalized(self.words.chunks(self.logits.len()).map(weight).collect())
    }
}
