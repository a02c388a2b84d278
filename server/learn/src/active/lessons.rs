//! What is known of one question, and the rows that it gives a fit.

use std::collections::HashSet;
use std::ops::Range;

use r2a_formats::quotes;
use r2a_shared::api::CodebookLabel;
use r2a_shared::text::{Span, joined, words};
use serde::{Deserialize, Serialize};

use super::reading::Reading;
use super::ridge::{Ridge, Row};
use super::{ActiveLearner, Key};

/// Of each label, the latest so many highlights are rows of their own, and of all labels the second number.
const HIGHLIGHTS_A_LABEL: usize = 200;
const MAX_HIGHLIGHTS: usize = 600;
/// Of each label's examples in the codebook.
const MAX_EXAMPLES: usize = 5;

/// A question.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub labels: Vec<CodebookLabel>,
    pub is_any_of: bool,
    /// Whether texts are chosen for it.
    pub is_asked: bool,
    /// An earlier subject, and those of its labels that make this one apply.
    pub only_if: Option<(usize, Vec<usize>)>,
    /// In the order in which they came.
    pub lessons: Vec<Lesson>,
}

/// People's answer to a text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub key: Key,
    pub labels: Vec<usize>,
    pub marks: Marks,
}

/// Highlights, in either of the forms that a caller may have them in.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    /// Runs of the text's words.
    pub words: Vec<Range<usize>>,
    pub spans: Vec<Span>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.spans.is_empty()
    }

    /// The marked words, as one phrase. `text` may be only the start of the marked one.
    pub fn phrase(&self, text: &str) -> String {
        let words: Vec<_> = words(text).map(|word| word.span).collect();
        let of_run = |run: &Range<usize>| {
            Some(Span { start: words.get(run.start)?.start, end: words.get(run.end - 1)?.end })
        };
        let length = text.chars().count();
        let spans = self.words.iter().filter_map(of_run).chain(self.spans.iter().copied());
        quotes(text, &joined(spans.filter(|span| span.end.0 <= length).collect())).join(" ")
    }
}

impl Subject {
    /// The labels that these scores stand for.
    pub fn decide(&self, scores: &[f32]) -> Vec<usize> {
        let labels = 0..scores.len();
        match self.is_any_of {
            true => labels.filter(|&label| scores[label] > 0.5).collect(),
            false => labels.max_by(|&a, &b| scores[a].total_cmp(&scores[b])).into_iter().collect(),
        }
    }

    /// How far each of its decisions is from changing: one, or one for each label of an any-of question.
    pub(super) fn margins(&self, scores: &[f32]) -> Vec<f32> {
        if self.is_any_of {
            return scores.iter().map(|score| (2.0 * score - 1.0).abs()).collect();
        }
        let best = self.decide(scores)[0];
        vec![self.lead(scores, best)]
    }

    /// How far a label is ahead of giving way. It is negative for one that is behind.
    pub(super) fn lead(&self, scores: &[f32], label: usize) -> f32 {
        let others = scores.iter().enumerate().filter(|(other, _)| *other != label).map(|(_, score)| *score);
        scores[label] - if self.is_any_of { 1.0 - scores[label] } else { others.fold(f32::MIN, f32::max) }
    }

    /// False for a label that people leave unmarked while they mark others, such as "none of these".
    pub(super) fn highlighted_labels(&self) -> Vec<bool> {
        let share = |label: usize| {
            let own = self.lessons.iter().filter(|lesson| lesson.labels.contains(&label));
            own.clone().filter(|lesson| !lesson.marks.is_empty()).count() as f32 / own.count().max(1) as f32
        };
        let shares: Vec<_> = (0..self.labels.len()).map(share).collect();
        let most = shares.iter().copied().fold(0.0, f32::max);
        shares.iter().map(|share| 4.0 * share >= most).collect()
    }

    /// What the codebook says of a label. Its name may mislead, as "not clean" does, so it serves only until there is a case.
    pub fn seeds(label: &CodebookLabel, has_case: bool) -> impl Iterator<Item = &String> {
        let seeds = label.examples.iter().take(MAX_EXAMPLES).chain([&label.definition]);
        seeds.chain((!has_case).then_some(&label.name)).filter(|seed| words(seed).next().is_some())
    }
}

impl ActiveLearner {
    /// Each with its lesson's place.
    fn highlights(&self, subject: usize) -> Vec<(usize, String)> {
        let Subject { labels, lessons, .. } = &self.subjects[subject];
        let mut counts = vec![0; labels.len()];
        let phrase = |(place, lesson): (usize, &Lesson)| {
            let count = &mut counts[*lesson.labels.first().filter(|_| !lesson.marks.is_empty())?];
            *count += 1;
            let text = self.texts.get(&lesson.key).filter(|_| *count <= HIGHLIGHTS_A_LABEL)?;
            Some((place, lesson.marks.phrase(&text.source)))
                .filter(|(_, phrase)| words(phrase).next().is_some())
        };
        lessons.iter().enumerate().rev().filter_map(phrase).take(MAX_HIGHLIGHTS).collect()
    }

    /// Reads what [`Self::fit`] needs beside the texts.
    pub(super) fn read_phrases(&mut self, subject: usize) {
        let of_subject = |subject: usize| {
            let seeds = self.subjects[subject].labels.iter().flat_map(|label| Subject::seeds(label, false));
            seeds.cloned().chain(self.highlights(subject).into_iter().map(|(_, phrase)| phrase))
        };
        let new: HashSet<_> =
            of_subject(subject).filter(|phrase| !self.phrases.contains_key(phrase)).collect();
        let is_crowded = self.phrases.len() > 2 * MAX_HIGHLIGHTS * self.subjects.len() && !new.is_empty();
        if is_crowded {
            let used: HashSet<_> = (0..self.subjects.len()).flat_map(of_subject).collect();
            self.phrases.retain(|phrase, _| used.contains(phrase));
        }
        let new = Vec::from_iter(new);
        let readings = self.reader.phrases(&new);
        self.phrases.extend(new.into_iter().zip(readings));
    }

    /// From the codebook, and the lessons that `is_used` accepts by their places and texts.
    pub(super) fn fit(&self, place: usize, is_used: impl Fn(usize, &Reading) -> bool) -> Ridge {
        let subject = &self.subjects[place];
        let text_of =
            |lesson: usize| self.texts.get(&subject.lessons[lesson].key).filter(|text| is_used(lesson, text));
        let of_lesson = |lesson: usize, reading, is_counted| Row {
            reading,
            labels: &subject.lessons[lesson].labels,
            is_counted,
        };
        let mut rows: Vec<_> = (0..subject.lessons.len())
            .filter_map(|lesson| Some(of_lesson(lesson, text_of(lesson)?, true)))
            .collect();
        let found: HashSet<_> = rows.iter().flat_map(|row| row.labels).copied().collect();
        for (lesson, phrase) in self.highlights(place).into_iter().filter(|own| text_of(own.0).is_some()) {
            rows.push(of_lesson(lesson, &self.phrases[&phrase], false));
        }
        let alone: Vec<_> = (0..subject.labels.len()).collect();
        for (label, own) in subject.labels.iter().zip(alone.chunks(1)) {
            let seeds = Subject::seeds(label, found.contains(&own[0]));
            rows.extend(seeds.map(|seed| Row {
                reading: &self.phrases[seed],
                labels: own,
                is_counted: true,
            }));
        }
        Ridge::fit(&self.space, &rows, subject.labels.len(), subject.is_any_of)
    }
}
