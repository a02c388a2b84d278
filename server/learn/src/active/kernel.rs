//! How alike two texts are.

use std::collections::HashMap;

use burn::prelude::*;
use r2a_shared::model::values;
use rayon::prelude::*;

use super::reading::{Reading, Term};
use super::space::{Features, Space};
use crate::algebra::on_cpu;

/// The vectors' cosine goes through an exponential this steep, so that a label can be several unlike kinds of text.
const STEEPNESS: f32 = 2.0;
/// Of the words' cosine, beside the vectors'.
const WORDS_WEIGHT: f32 = 0.3;
const ROWS_AT_ONCE: usize = 256;

/// Some texts, ready to be compared with others.
pub struct Kernel {
    count: usize,
    /// `[width, count]`, unless there is no model or no text.
    vectors: Option<Tensor<2>>,
    /// The texts that have each word, with its weight there.
    postings: HashMap<Term, Vec<(u32, f32)>>,
}

fn stacked(features: &[Features]) -> Option<Tensor<2>> {
    let width = Some(features.first()?.vector.len()).filter(|&width| width > 0)?;
    Some(on_cpu(features.iter().flat_map(|own| &own.vector).copied().collect(), width))
}

impl Kernel {
    pub fn new(space: &Space, texts: &[&Reading]) -> Self {
        let features: Vec<_> = texts.par_iter().map(|text| space.features(text)).collect();
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (own, place) in features.iter().zip(0..) {
            own.terms
                .iter()
                .for_each(|&(term, weight)| postings.entry(term).or_default().push((place, weight)));
        }
        Self { count: texts.len(), vectors: stacked(&features).map(Tensor::transpose), postings }
    }

    /// `[others, its own texts]`.
    pub fn likeness(&self, space: &Space, others: &[&Reading]) -> Vec<f32> {
        self.map(space, others, |likeness| likeness)
    }

    /// What `work` makes of that matrix, a few rows at a time.
    pub fn map<T: Send>(
        &self,
        space: &Space,
        others: &[&Reading],
        work: impl Fn(Vec<f32>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        others.par_chunks(ROWS_AT_ONCE).flat_map_iter(|others| work(self.block(space, others))).collect()
    }

    fn block(&self, space: &Space, others: &[&Reading]) -> Vec<f32> {
        let features: Vec<_> = others.iter().map(|text| space.features(text)).collect();
        let (mut likeness, words_weight) = match stacked(&features).zip(self.vectors.clone()) {
            Some((others, own)) => {
                let mut cosines = values(others.matmul(own));
                let scale = STEEPNESS.exp_m1().recip();
                cosines.iter_mut().for_each(|cosine| *cosine = ((STEEPNESS * *cosine).exp() - 1.0) * scale);
                (cosines, WORDS_WEIGHT)
            }
            None => (vec![0.0; others.len() * self.count], 1.0),
        };
        for (row, other) in likeness.chunks_mut(self.count.max(1)).zip(&features) {
            for (term, weight) in &other.terms {
                let weight = words_weight * weight;
                let same = self.postings.get(term).into_iter().flatten();
                same.for_each(|&(place, own)| row[place as usize] += weight * own);
            }
        }
        likeness
    }
}
