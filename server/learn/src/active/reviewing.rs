//! The model's answers, for a person to check: to texts that have none, and to those whose answers it doubts.

use std::ops::RangeInclusive;

use r2a_formats::{Row, quotes};
use r2a_shared::text::{Span, words};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::reading::Reading;
use super::ridge::Ridge;
use super::{ActiveLearner, Key, Subject};
use crate::cross_fit::FOLDS;

/// The most that a piece of evidence has.
const EVIDENCE_WORDS: usize = 4;

/// The model's answer to a text.
#[derive(Debug, Serialize, Deserialize)]
pub struct Guess {
    pub key: Key,
    /// Each with its evidence.
    pub labels: Vec<(usize, Vec<Span>)>,
}

/// Copies of a text share one.
fn fold_of(text: &Reading) -> usize {
    usize::from(Sha256::digest(Row::key_of(&text.source))[0]) % FOLDS
}

impl ActiveLearner {
    /// Up to `count` of these texts, the least certain first; or, of those that it gives `label`, the most certain.
    pub fn predictions(
        &mut self,
        subject: usize,
        label: Option<usize>,
        among: &[Key],
        count: usize,
    ) -> Vec<Guess> {
        self.read_phrases(subject);
        let ridge = self.fit(subject, |_, _| true);
        let (keys, readings) = self.readings(among);
        let own = &self.subjects[subject];
        let priority = |scores: &[f32]| match label {
            Some(label) => Some(own.lead(scores, label)).filter(|&lead| lead > 0.0),
            None => own.margins(scores).into_iter().reduce(f32::min).map(|margin| -margin),
        };
        let scores = ridge.scores(&self.space, &readings);
        let found = keys
            .into_iter()
            .zip(scores)
            .filter_map(|(key, scores)| Some((priority(&scores)?, key, scores, 0)));
        self.guesses(subject, found.collect(), &[ridge], count)
    }

    /// Up to `count` of these lessons that a fit without them answers otherwise, the most doubted first.
    pub fn doubts(
        &mut self,
        subject: usize,
        label: Option<usize>,
        among: &[Key],
        count: usize,
    ) -> Vec<Guess> {
        self.read_phrases(subject);
        let own = &self.subjects[subject];
        let among: std::collections::HashSet<_> = among.iter().collect();
        let lessons: Vec<_> = own
            .lessons
            .iter()
            .filter(|own| among.contains(&own.key) && self.texts.contains_key(&own.key))
            .collect();
        let readings: Vec<_> = lessons.iter().map(|lesson| &self.texts[&lesson.key]).collect();
        let (ridges, scores) = self.held_out(subject, usize::MAX, &readings);
        let mut found = Vec::new();
        for (lesson, (fold, scores)) in lessons.into_iter().zip(scores) {
            let labels = own.decide(&scores);
            let differing =
                (0..scores.len()).filter(|own| labels.contains(own) != lesson.labels.contains(own));
            let doubt = differing.map(|label| own.lead(&scores, label).abs()).reduce(f32::max);
            let doubt = doubt.filter(|_| label.is_none_or(|label| labels.contains(&label)));
            found.extend(doubt.map(|doubt| (doubt, lesson.key, scores, fold)));
        }
        self.guesses(subject, found, &ridges, count)
    }

    /// For each of `sizes`, each text's labels by a fit to the first so many lessons that has not learnt from it.
    /// It is `None` while some of the texts or the lessons are unread.
    pub fn cross_fit(
        &mut self,
        subject: usize,
        sizes: &[usize],
        keys: &[Key],
    ) -> Option<Vec<Vec<Vec<usize>>>> {
        let lessons: Vec<_> = self.subjects[subject].lessons.iter().map(|lesson| lesson.key).collect();
        if self.read_first(keys.iter().copied().chain(lessons)) {
            return None;
        }
        self.read_phrases(subject);
        let readings: Vec<_> = keys.iter().map(|key| self.texts.get(key)).collect::<Option<_>>()?;
        let labels = |&size: &usize| {
            let scores = self.held_out(subject, size, &readings).1;
            scores.iter().map(|(_, scores)| self.subjects[subject].decide(scores)).collect()
        };
        Some(sizes.iter().map(labels).collect())
    }

    /// A fit for each fold, and each text's fold with its scores from that.
    fn held_out(
        &self,
        subject: usize,
        size: usize,
        texts: &[&Reading],
    ) -> (Vec<Ridge>, Vec<(usize, Vec<f32>)>) {
        let mut all: Vec<_> = texts.iter().map(|text| (fold_of(text), Vec::new())).collect();
        let fit = |fold: usize| {
            let ridge = self.fit(subject, |place, text| place < size && fold_of(text) != fold);
            let own = all.iter_mut().zip(texts).filter(|(own, _)| own.0 == fold);
            let (places, texts): (Vec<_>, Vec<_>) = own.map(|(own, text)| (&mut own.1, *text)).unzip();
            places
                .into_iter()
                .zip(ridge.scores(&self.space, &texts))
                .for_each(|(place, scores)| *place = scores);
            ridge
        };
        ((0..FOLDS).map(fit).collect(), all)
    }

    /// Those with the highest priorities. Each comes with its key, its scores and the place of the fit that gave them.
    fn guesses(
        &self,
        subject: usize,
        mut found: Vec<(f32, Key, Vec<f32>, usize)>,
        ridges: &[Ridge],
        count: usize,
    ) -> Vec<Guess> {
        let subject = &self.subjects[subject];
        let is_highlighted = subject.highlighted_labels();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let guess = |(_, key, scores, ridge): (f32, Key, Vec<f32>, usize)| {
            let evidence = |label: usize| {
                let find = || self.evidence(&self.texts[&key], &ridges[ridge], subject, label);
                (label, Vec::from_iter(is_highlighted[label].then(find).flatten()))
            };
            Guess { key, labels: subject.decide(&scores).into_iter().map(evidence).collect() }
        };
        found.into_iter().take(count).map(guess).collect()
    }

    /// The few words that speak most for a label, in the sentence that does. Each passage is scored alone, as a highlight is learnt.
    fn evidence(&self, text: &Reading, ridge: &Ridge, subject: &Subject, label: usize) -> Option<Span> {
        let best = |passages: &[Span]| {
            let phrases: Vec<_> = quotes(&text.source, passages).into_iter().map(String::from).collect();
            let scores = ridge.scores(&self.space, &self.reader.phrases(&phrases).iter().collect::<Vec<_>>());
            let leads = scores.iter().map(|scores| subject.lead(scores, label));
            passages.iter().copied().zip(leads).max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let runs = |within: Span, lengths: RangeInclusive<usize>| {
            let spans = words(&text.source).map(|word| word.span);
            let spans: Vec<_> =
                spans.filter(|word| within.start <= word.start && word.end <= within.end).collect();
            let runs = lengths.flat_map(|length| spans.windows(length.clamp(1, spans.len().max(1))));
            runs.map(|run| Span { start: run[0].start, end: run[run.len() - 1].end }).collect::<Vec<_>>()
        };
        let (sentence, _) = best(&text.passages)?;
        let (run, _) = best(&runs(sentence, EVIDENCE_WORDS..=EVIDENCE_WORDS))?;
        best(&runs(run, 1..=EVIDENCE_WORDS)).filter(|(_, lead)| *lead > 0.0).map(|(span, _)| span)
    }
}
