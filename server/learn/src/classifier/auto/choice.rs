//! What `auto` tried and chose, as its classifier's header records it and as people read it.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::projected::{Pooling, WordLimit};
use crate::classifier::calibration::Calibration;
use crate::classifier::{Method, Setting};
use crate::pretrained::Pin;
use crate::score::Score;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choice {
    /// The built-in methods come first.
    pub candidates: Vec<Candidate>,
    /// The models that the classifier needs.
    pub pretrained: Vec<Pin>,
    /// In formats 3 to 5.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<WordLimit>,
    /// How many unlabelled texts it learnt from.
    #[serde(default)]
    pub unlabelled: usize,
    /// How many rows of each class the candidates were scored on.
    #[serde(default, rename = "judges")]
    pub validation_rows: Vec<usize>,
    /// What could not be tried, and why.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub kind: Kind,
    /// Of its calibrated logits, in the classifier's.
    pub weight: f64,
    pub setting: Setting,
    pub dev: Option<Score>,
    pub calibration: Calibration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Method(Method),
    /// The words that would be marked, by the heads on the model of this name.
    MarkedWords(String),
    AllWords(String),
    /// In formats 3 to 5.
    Head(Pooling),
}

impl Choice {
    /// Whether a stored one describes a classifier of so many classes.
    pub fn is_usable(&self, classes: usize) -> bool {
        // Each candidate loads its weights afresh, so repeats could fill memory from a small file.
        let is_sound = |(place, candidate): (usize, &Candidate)| {
            (0.0..1e6).contains(&candidate.weight)
                && candidate.calibration.is_usable(classes)
                && self.candidates[..place].iter().all(|earlier| earlier.kind != candidate.kind)
        };
        let is_method = |candidate: &Candidate| matches!(candidate.kind, Kind::Method(_));
        let with_heads =
            self.kept().filter(|own| matches!(own.kind, Kind::MarkedWords(_) | Kind::AllWords(_))).count();
        let weighted = |pin| self.weights_on(pin).iter().filter(|&&weight| weight > 0.0).count();
        let names: HashSet<_> = self.pretrained.iter().map(|pin| &pin.name).collect();
        let has_its_models = match self.has_projected_heads() {
            true => with_heads == 0 && !self.pretrained.is_empty(),
            false => {
                names.len() == self.pretrained.len()
                    && self.pretrained.iter().all(|pin| weighted(pin) > 0)
                    && self.pretrained.iter().map(weighted).sum::<usize>() == with_heads
            }
        };
        self.selector().map(|selector| selector + 1)
            == Some(self.candidates.iter().filter(|own| is_method(own)).count())
            && self.candidates.iter().enumerate().all(is_sound)
            && self.candidates.iter().any(|candidate| candidate.weight > 0.0)
            && has_its_models
    }

    fn share(&self, candidate: &Candidate) -> f64 {
        candidate.weight / self.candidates.iter().map(|candidate| candidate.weight).sum::<f64>()
    }

    /// Those of one model's two candidates.
    pub fn weights_on(&self, pin: &Pin) -> [f32; 2] {
        let weight =
            |kind| self.candidates.iter().find(|own| own.kind == kind).map_or(0.0, |own| own.weight as f32);
        Kind::on(pin).map(weight)
    }

    pub fn has_projected_heads(&self) -> bool {
        self.candidates
            .iter()
            .any(|candidate| matches!(candidate.kind, Kind::Head(_)) && candidate.weight > 0.0)
    }

    /// The last built-in candidate, whose attention picks the projected heads' excerpts.
    fn selector(&self) -> Option<usize> {
        self.candidates.iter().rposition(|candidate| matches!(candidate.kind, Kind::Method(_)))
    }

    /// The candidates that the classifier holds.
    pub fn kept(&self) -> impl Iterator<Item = &Candidate> {
        let selector = self.selector().filter(|_| self.has_projected_heads());
        let is_kept = move |&(place, candidate): &(usize, &Candidate)| {
            candidate.weight > 0.0 || Some(place) == selector
        };
        self.candidates.iter().enumerate().filter(is_kept).map(|(_, candidate)| candidate)
    }

    /// A line for each candidate, the weightiest first, then for the validation rows, the unlabelled texts and each thing left out.
    pub fn lines(&self, has_scores: bool) -> Vec<String> {
        let mut candidates: Vec<_> = self.candidates.iter().collect();
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let line = |candidate: &Candidate| {
            let alone = candidate
                .dev
                .filter(|_| has_scores)
                .map(|score| format!(" (alone: {score})"))
                .unwrap_or_default();
            format!("{:.0}% {}{alone}", 100.0 * self.share(candidate), candidate.kind)
        };
        let unlabelled = (self.unlabelled > 0)
            .then(|| format!("the heads also learnt from {} unlabelled texts", self.unlabelled));
        candidates
            .into_iter()
            .map(line)
            .chain(self.about_validation_rows().filter(|_| has_scores))
            .chain(unlabelled)
            .chain(self.left_out.iter().cloned())
            .collect()
    }

    /// What the accuracies are to be read against.
    fn about_validation_rows(&self) -> Option<String> {
        let most = *self.validation_rows.iter().max().filter(|&&most| most > 0)?;
        let rows = self.validation_rows.iter().fold(0, |sum: usize, &rows| sum.saturating_add(rows));
        let unchecked = match self.validation_rows.iter().filter(|&&rows| rows == 0).count() {
            0 => String::new(),
            labels => format!(", and say nothing of {labels} of the {} labels", self.validation_rows.len()),
        };
        let share = 100.0 * most as f64 / rows as f64;
        Some(format!(
            "the figures are of {rows} texts, on which the commonest label scores {share:.1}%{unchecked}"
        ))
    }
}

impl Kind {
    /// One model's two candidates.
    pub fn on(pin: &Pin) -> [Self; 2] {
        [Self::MarkedWords, Self::AllWords].map(|kind| kind(pin.name.clone()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Method(method) => method.fmt(f),
            Self::MarkedWords(model) => write!(f, "the telling words, read by {model}"),
            Self::AllWords(model) => write!(f, "all the words, read by {model}"),
            Self::Head(_) => f.write_str("a head on projected word vectors"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_choice_lists_each_candidate_once() {
        let candidate = |method: Method| Candidate {
            kind: Kind::Method(method),
            weight: 0.5,
            setting: Setting::default(),
            dev: None,
            calibration: Calibration::identity(2),
        };
        let is_usable = |methods: [Method; 2]| {
            let choice = Choice { candidates: methods.map(candidate).into(), ..Choice::default() };
            choice.is_usable(2)
        };
        assert!(is_usable([Method::Svm, Method::R2a]));
        assert!(!is_usable([Method::R2a, Method::R2a]));
    }
}
