//! How well a classifier's evidence agrees with people's highlights.

use std::fmt;

use r2a_learn::classifier::{Classification, Example};
use r2a_shared::text::overlapped;
use r2a_statistics::{average_precision, mean};
use serde::{Deserialize, Serialize};

use super::lab::Trial;

/// Means over the texts that people have marked, in per cent. It is the evidence for the predicted label, right or wrong.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct EvidenceScore {
    /// Of the words' weights.
    pub average_precision: f64,
    /// Of the quoted words.
    pub f1: f64,
}

impl EvidenceScore {
    pub const CAPTION: &str = "the evidence against people's highlights, in per cent: the word weights' average precision, and the quoted words' F1";

    pub fn of(examples: &[Example], classifications: &[Classification]) -> Option<Self> {
        let score = |(example, classification): (&Example, &Classification)| {
            let marks = example.word_marks().filter(|marks| marks.contains(&true))?;
            let quoted = overlapped(&example.text.words, &classification.evidence);
            let words = classification.weights.iter().zip(&marks);
            Some(Self {
                average_precision: 100.0
                    * average_precision(words.map(|(&weight, &mark)| (weight, mark, 1.0))),
                f1: 100.0 * f1(&quoted, &marks),
            })
        };
        Self::averaged(examples.iter().zip(classifications).filter_map(score).collect())
    }

    pub fn mean<'a>(trials: impl Iterator<Item = &'a Trial>) -> Option<Self> {
        Self::averaged(trials.filter_map(|trial| trial.evidence).collect())
    }

    fn averaged(scores: Vec<Self>) -> Option<Self> {
        (!scores.is_empty()).then(|| Self {
            average_precision: mean(scores.iter().map(|score| score.average_precision)),
            f1: mean(scores.iter().map(|score| score.f1)),
        })
    }
}

impl fmt::Display for EvidenceScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}, {:.1}", self.average_precision, self.f1)
    }
}

fn f1(quoted: &[bool], marks: &[bool]) -> f64 {
    let both = quoted.iter().zip(marks).filter(|(quoted, marked)| **quoted && **marked).count();
    2.0 * both as f64 / quoted.iter().chain(marks).filter(|&&bit| bit).count() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_f1_is_that_worked_by_hand() {
        let marks = [true, false, true, false];
        assert_eq!([[true, true, true, false], [false; 4]].map(|quoted| f1(&quoted, &marks)), [0.8, 0.0]);
    }
}
