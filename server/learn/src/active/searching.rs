//! The passages that are nearest to some phrases, in meaning and in their words.

use std::collections::HashSet;

use half::slice::HalfFloatSliceExt;
use r2a_formats::{Row, quotes};
use r2a_shared::model::values;
use r2a_shared::text::Span;
use rayon::prelude::*;

use super::reading::{Reading, Term, terms};
use super::{ActiveLearner, Key};
use crate::algebra::on_cpu;
use crate::classifier::Text;

/// Of the share of a phrase's words that a passage has, beside their vectors' cosine.
const WORDS_WEIGHT: f32 = 0.25;
/// Texts are first ranked with the words of the whole text. So many times as many as are wanted are then looked at closely.
const SHORTLIST: usize = 10;

struct Query {
    /// `[phrases, width]`, by the first model.
    vectors: Vec<f32>,
    width: usize,
    /// By phrase. Their weights add up to 1.
    terms: Vec<Vec<(Term, f32)>>,
}

impl Query {
    /// By phrase, the share of its words that are among these.
    fn shares(&self, terms: &[(Term, u32)]) -> Vec<f32> {
        let is_there = |own: &&(Term, f32)| terms.binary_search_by_key(&own.0, |term| term.0).is_ok();
        self.terms.iter().map(|phrase| phrase.iter().filter(is_there).map(|own| own.1).sum()).collect()
    }
}

impl ActiveLearner {
    /// The best passage of each of up to `count` of these texts, the nearest first. No two have the same words.
    pub fn search(&self, phrases: &[String], among: &[Key], count: usize) -> Vec<(Key, Span)> {
        let query = self.query(phrases);
        let (keys, readings) = self.readings(among);
        let rough = |(place, text): (usize, &&Reading)| {
            let shares = query.shares(&text.terms);
            Some((self.best_passage(&query, text, |_| shares.clone())?.0, place))
        };
        let mut ranked: Vec<_> = readings.par_iter().enumerate().filter_map(rough).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let close = |(_, place): (f32, usize)| {
            let text = readings[place];
            let passages = quotes(&text.source, &text.passages);
            let shares = |passage: usize| query.shares(&terms(&Text::of_words(passages[passage]).terms));
            let (score, passage) = self.best_passage(&query, text, shares)?;
            Some((score, Row::key_of(passages[passage]), keys[place], text.passages[passage]))
        };
        let mut found: Vec<_> = ranked.into_iter().take(SHORTLIST * count).filter_map(close).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        found.retain(|(score, words, ..)| *score > 0.0 && seen.insert(words.clone()));
        found.into_iter().take(count).map(|(.., key, passage)| (key, passage)).collect()
    }

    fn query(&self, phrases: &[String]) -> Query {
        let width = self.reader.0.first().map_or(0, |encoder| encoder.width());
        let mut query = Query { vectors: Vec::new(), width, terms: Vec::new() };
        for mut phrase in self.reader.phrases(phrases).into_iter().filter(|phrase| !phrase.terms.is_empty()) {
            self.space.centre(&mut phrase.vector[..width]);
            query.vectors.extend(&phrase.vector[..width]);
            let weights =
                phrase.terms.iter().filter_map(|&(term, _)| Some((term, self.space.rarity(term)?.powi(2))));
            let total: f32 = weights.clone().map(|own| own.1).sum();
            query.terms.push(weights.map(|(term, weight)| (term, weight / total)).collect());
        }
        query
    }

    /// Its score and its place. `shares` gives a passage's share of each phrase's words.
    fn best_passage(
        &self,
        query: &Query,
        text: &Reading,
        shares: impl Fn(usize) -> Vec<f32>,
    ) -> Option<(f32, usize)> {
        let phrases = query.terms.len();
        let mut vectors = text.passage_vectors.to_f32_vec();
        let cosines = match vectors.is_empty() || phrases == 0 {
            true => vec![0.0; text.passages.len() * phrases],
            false => {
                vectors.chunks_mut(query.width).for_each(|vector| self.space.centre(vector));
                values(
                    on_cpu(vectors, query.width)
                        .matmul(on_cpu(query.vectors.clone(), query.width).transpose()),
                )
            }
        };
        // A passage must be near one phrase, and gains by being near the others.
        let score = |(passage, cosines): (usize, &[f32])| {
            let scores =
                cosines.iter().zip(shares(passage)).map(|(cosine, share)| cosine + WORDS_WEIGHT * share);
            let (most, sum) =
                scores.fold((f32::MIN, 0.0), |(most, sum), score| (most.max(score), sum + score));
            (most + sum / phrases as f32, passage)
        };
        cosines.chunks(phrases.max(1)).enumerate().map(score).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}
