//! What is kept of a text: its words, and each model's vector of it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use r2a_shared::text::Span;

use crate::algebra::add_scaled;
use crate::classifier::Text;
use crate::pretrained::Encoder;

/// The hash of a word in lower case.
pub type Term = u64;

pub struct Reading {
    pub source: String,
    /// In order, each with its count.
    pub terms: Box<[(Term, u32)]>,
    /// Each model's mean over the words, one after another.
    pub vector: Box<[f32]>,
    /// Its sentences.
    pub passages: Box<[Span]>,
    /// The first model's vector of each.
    pub passage_vectors: Arc<[f16]>,
}

pub struct Reader(pub Vec<Arc<Encoder>>);

pub fn terms(words: &[String]) -> Box<[(Term, u32)]> {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(BuildHasherDefault::<DefaultHasher>::default().hash_one(word)).or_default() += 1;
    }
    counts.into_iter().collect()
}

impl Reader {
    /// Their vectors are kept on the disk too, if the encoders have a cache.
    pub fn texts(&self, texts: &[String]) -> Vec<Reading> {
        self.read(texts, true)
    }

    /// The cache does not get these, for it is cleared of whatever is not a project's text.
    pub fn phrases(&self, phrases: &[String]) -> Vec<Reading> {
        self.read(phrases, false)
    }

    fn read(&self, sources: &[String], is_cached: bool) -> Vec<Reading> {
        const AT_ONCE: usize = 64;
        let read = |sources: &[String]| {
            let texts: Vec<_> = sources.iter().map(|source| Text::of_words(source)).collect();
            let words: Vec<_> = texts.iter().map(Text::for_encoder).collect();
            let by_model: Vec<_> =
                self.0.iter().map(|encoder| encoder.sentence_vectors(&words, is_cached)).collect();
            let reading =
                |(place, text): (usize, &Text)| self.reading(text, by_model.iter().map(|all| &all[place]));
            texts.iter().enumerate().map(reading).collect::<Vec<_>>()
        };
        sources.chunks(AT_ONCE).flat_map(read).collect()
    }

    fn reading<'a>(&self, text: &Text, by_model: impl Iterator<Item = &'a Arc<[f16]>> + Clone) -> Reading {
        let sentences = text.for_encoder().sentences();
        let mean = |(encoder, vectors): (&Arc<Encoder>, &Arc<[f16]>)| {
            let mut mean = vec![0.0; encoder.width()];
            for (sentence, vector) in sentences.iter().zip(vectors.to_f32_vec().chunks(encoder.width())) {
                add_scaled(&mut mean, sentence.len() as f32 / text.words.len() as f32, vector);
            }
            mean
        };
        let span = |words: &std::ops::Range<usize>| Span {
            start: text.words[words.start].start,
            end: text.words[words.end - 1].end,
        };
        Reading {
            source: text.source.clone(),
            terms: terms(&text.terms),
            vector: self.0.iter().zip(by_model.clone()).flat_map(mean).collect(),
            passages: sentences.iter().map(span).collect(),
            passage_vectors: by_model.into_iter().next().cloned().unwrap_or_default(),
        }
    }
}
