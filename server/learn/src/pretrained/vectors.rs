//! A vector for each word or sentence of a text: from memory, from the disk, or else from the network.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use half::f16;
use half::vec::HalfFloatVecExt;

use super::vector_cache::{TextKey, VectorCache};
use super::{Encoder, Layers, Words};
use crate::algebra::add_scaled;

/// For each model: one gigabyte.
const REMEMBERED_VALUES: usize = 1 << 29;

/// Why a text is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A fit reads its texts many times.
    Training,
    Prediction,
}

/// What one encoder has read.
pub(super) struct KeptVectors {
    /// Names the model in `disk`.
    pub key: String,
    pub disk: Option<Arc<VectorCache>>,
    pub remembers_predicted: bool,
    pub memory: Mutex<Memory>,
}

#[derive(Default)]
pub(super) struct Memory {
    texts: HashMap<TextKey, (Arc<[f16]>, Purpose)>,
    values: usize,
}

impl KeptVectors {
    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().expect("it is never held by a panic")
    }

    fn recall(&self, text: TextKey, values: usize, purpose: Purpose) -> Option<Arc<[f16]>> {
        if let Some((vectors, _)) = self.memory().texts.get(&text) {
            return Some(vectors.clone());
        }
        let vectors = self.disk.as_ref()?.get(text, &self.key, values)?;
        self.remember(text, &vectors, purpose);
        Some(vectors)
    }

    fn remember(&self, text: TextKey, vectors: &Arc<[f16]>, purpose: Purpose) {
        let mut memory = self.memory();
        let is_wanted = purpose == Purpose::Training || self.remembers_predicted;
        if is_wanted && memory.values < REMEMBERED_VALUES && !memory.texts.contains_key(&text) {
            memory.values += vectors.len();
            memory.texts.insert(text, (vectors.clone(), purpose));
        }
    }
}

impl Encoder {
    /// How many words' vectors stay in memory.
    pub fn remembered_words(&self) -> usize {
        REMEMBERED_VALUES / self.width()
    }

    /// Drops from memory the texts that were read for these purposes.
    pub fn forget(&self, purposes: &[Purpose]) {
        let mut memory = self.kept.memory();
        memory.texts.retain(|_, (_, purpose)| !purposes.contains(purpose));
        memory.values = memory.texts.values().map(|(vectors, _)| vectors.len()).sum();
    }

    /// For each text, a row of [`Layers::Mixed`] for each of its words.
    pub fn word_vectors(&self, texts: &[Words], purpose: Purpose) -> Vec<Arc<[f16]>> {
        let keys: Vec<_> = texts.iter().map(|text| TextKey::of(text.source)).collect();
        let mut known = HashMap::new();
        let mut fresh = HashMap::new();
        for (text, &key) in texts.iter().zip(&keys) {
            match self.kept.recall(key, text.spans.len() * self.width(), purpose) {
                Some(vectors) => drop(known.insert(key, vectors)),
                None => drop(fresh.entry(key).or_insert_with(|| text.spelt(&text.sentences(), self))),
            }
        }
        let sentences: Vec<_> = fresh.values().flatten().collect();
        let mut rows =
            self.word_states(&sentences, Layers::Mixed).map(|rows| Vec::<f16>::from_f32_slice(&rows));
        for (&key, own) in &fresh {
            let vectors: Arc<[f16]> = rows.by_ref().take(own.len()).collect::<Vec<_>>().concat().into();
            self.kept.remember(key, &vectors, purpose);
            self.kept.disk.iter().for_each(|disk| disk.put(key, &self.kept.key, &vectors, purpose));
            known.insert(key, vectors);
        }
        keys.iter().map(|key| known[key].clone()).collect()
    }

    /// For each text, the mean of each sentence's word vectors. They are never kept in memory, and on the disk if `is_cached`.
    pub fn sentence_vectors<'a>(&self, texts: &[Words<'a>], is_cached: bool) -> Vec<Arc<[f16]>> {
        let disk = self.kept.disk.as_ref().filter(|_| is_cached);
        let model = format!("sentences.{}", self.kept.key);
        let recall = |text: &Words<'a>| {
            let sentences = text.sentences();
            let known = disk
                .and_then(|disk| disk.get(TextKey::of(text.source), &model, sentences.len() * self.width()));
            (if known.is_some() { Vec::new() } else { text.spelt(&sentences, self) }, known)
        };
        let (fresh, known): (Vec<_>, Vec<_>) = texts.iter().map(recall).unzip();
        let mean = |rows: Vec<f32>| {
            let mut mean = vec![0.0; self.width()];
            let share = self.width() as f32 / rows.len() as f32;
            rows.chunks(self.width()).for_each(|row| add_scaled(&mut mean, share, row));
            Vec::<f16>::from_f32_slice(&mean)
        };
        let sentences: Vec<_> = fresh.iter().flatten().collect();
        let mut means = self.word_states(&sentences, Layers::Mixed).map(mean);
        let mut read = |text: &Words, sentences: usize| {
            let vectors: Arc<[f16]> = means.by_ref().take(sentences).flatten().collect();
            disk.inspect(|disk| disk.put(TextKey::of(text.source), &model, &vectors, Purpose::Prediction));
            vectors
        };
        let texts = texts.iter().zip(&fresh).zip(known);
        texts.map(|((text, fresh), known)| known.unwrap_or_else(|| read(text, fresh.len()))).collect()
    }
}
