//! A text's features, which depend on all the texts: its vectors are centred, and its words weighted by their rarity.

use std::collections::HashMap;

use super::reading::{Reading, Term};
use crate::algebra::{add_scaled, dot};

pub struct Space {
    /// Of each model's vectors.
    widths: Vec<usize>,
    texts: i32,
    sum: Vec<f32>,
    /// How many texts have each.
    frequencies: HashMap<Term, i32>,
}

/// Both parts have length 1, or are 0.
pub struct Features {
    pub vector: Vec<f32>,
    pub terms: Vec<(Term, f32)>,
}

impl Space {
    pub fn new(widths: Vec<usize>) -> Self {
        Self { sum: vec![0.0; widths.iter().sum()], widths, texts: 0, frequencies: HashMap::new() }
    }

    /// Adds a text with 1, and takes it out with -1.
    pub fn count(&mut self, reading: &Reading, change: i32) {
        self.texts += change;
        add_scaled(&mut self.sum, change as f32, &reading.vector);
        for (term, _) in &reading.terms {
            let count = self.frequencies.entry(*term).or_default();
            *count += change;
            if *count == 0 {
                self.frequencies.remove(term);
            }
        }
    }

    /// The inverse document frequency, if any text has the word.
    pub fn rarity(&self, term: Term) -> Option<f32> {
        self.frequencies.get(&term).map(|&texts| self.rarity_at(texts))
    }

    fn rarity_at(&self, texts: i32) -> f32 {
        ((1 + self.texts) as f32 / (1 + texts) as f32).ln() + 1.0
    }

    /// Centres the vectors of the first so many models, and gives each model's the same length.
    pub fn centre(&self, vector: &mut [f32]) {
        add_scaled(vector, -1.0 / self.texts.max(1) as f32, &self.sum);
        let mut rest = vector;
        let parts: Vec<_> = self.widths.iter().map_while(|&width| rest.split_off_mut(..width)).collect();
        let count = parts.len() as f32;
        for part in parts {
            let length = (count * dot(part, part)).sqrt().max(1e-6);
            part.iter_mut().for_each(|value| *value /= length);
        }
    }

    pub fn features(&self, reading: &Reading) -> Features {
        let mut vector = reading.vector.to_vec();
        self.centre(&mut vector);
        // A word that one text alone has makes it like no other.
        let weighted = |&(term, count): &(Term, u32)| {
            let texts = *self.frequencies.get(&term).filter(|&&texts| texts > 1)?;
            Some((term, (1.0 + (count as f32).ln()) * self.rarity_at(texts)))
        };
        let mut terms: Vec<_> = reading.terms.iter().filter_map(weighted).collect();
        let length = terms.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        terms.iter_mut().for_each(|(_, weight)| *weight /= length);
        Features { vector, terms }
    }
}
