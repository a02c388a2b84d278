//! Rows as texts: however many rows a text has, it is scored once, and never after it has been learnt.

use std::collections::{BTreeMap, HashSet};

use r2a_formats::{Classes, QuestionRows, Row};
use r2a_statistics::majority;
use sha2::{Digest, Sha256};

use crate::progress::Progress;
use crate::sampling::grouped;

/// Up to so many different texts of any number, chosen and ordered by their hashes.
/// So it is a random sample, and it changes little when texts are added.
pub struct TextSample {
    texts: BTreeMap<[u8; 32], String>,
    most: usize,
}

impl Default for TextSample {
    fn default() -> Self {
        Self::of(Self::TEXTS)
    }
}

impl TextSample {
    /// The size of the default one, which is all that a fit needs.
    pub const TEXTS: usize = 1_000;

    pub fn of(most: usize) -> Self {
        Self { texts: BTreeMap::new(), most }
    }

    pub fn add(&mut self, text: &str) {
        let hash = Sha256::digest(text).into();
        let has_room =
            self.texts.len() < self.most || self.texts.last_key_value().is_some_and(|(last, _)| hash < *last);
        if has_room && !text.trim().is_empty() {
            self.texts.insert(hash, text.into());
            if self.texts.len() > self.most {
                self.texts.pop_last();
            }
        }
    }

    pub fn into_texts(self) -> Vec<String> {
        self.texts.into_values().collect()
    }
}

impl<'a> FromIterator<&'a str> for TextSample {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut sample = Self::default();
        texts.into_iter().for_each(|text| sample.add(text));
        sample
    }
}

/// The dev rows whose texts are not among the training rows', if there are any.
pub fn without_copies(dev: &[Row], train: &[Row], progress: &dyn Progress) -> Option<Vec<Row>> {
    let learnt: HashSet<_> = train.iter().map(Row::text_key).collect();
    let kept: Vec<_> = dev.iter().filter(|row| !learnt.contains(&row.text_key())).cloned().collect();
    match dev.len() - kept.len() {
        0 => {}
        _ if kept.is_empty() => progress.note("warning: every dev text is among the training texts too, so there is no dev set"),
        copies => progress.note(&format!("warning: {copies} of the {} dev rows have a text that is among the training texts too, and are left out", dev.len())),
    }
    (!kept.is_empty()).then_some(kept)
}

/// Each text's first row, with the places in `classes` of the labels that most people gave it.
pub fn majority_labels<'a>(question: &'a QuestionRows, classes: &Classes) -> Vec<(&'a Row, Vec<usize>)> {
    let answers = match question.is_any_of {
        true => question.responses(),
        false => question.rows.iter().filter(|row| row.label.is_some()).map(|row| vec![row]).collect(),
    };
    let labels = |answer: &&Vec<&Row>| {
        let mut labels: Vec<_> = answer.iter().filter_map(|row| classes.index(row.label.as_ref()?)).collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    };
    let text = |answers: Vec<&Vec<&'a Row>>| {
        let first = answers[0][0];
        (
            first,
            majority(&answers.iter().map(labels).collect::<Vec<_>>(), question.is_any_of, &first.text_key()),
        )
    };
    grouped(&answers, |answer| answer[0].text_key()).into_iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_bounded_and_the_same_in_any_order() {
        let texts: Vec<_> =
            (0..3000).map(|number| format!("text {}", number % 2500)).chain([" ".into()]).collect();
        let forward = texts.iter().map(String::as_str).collect::<TextSample>().into_texts();
        assert_eq!(texts.iter().rev().map(String::as_str).collect::<TextSample>().into_texts(), forward);
        assert_eq!(forward.iter().collect::<HashSet<_>>().len(), 1000);
    }
}
