//! What `auto` tried and chose, as its classifier's header records it and as people read it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::excerpt::Room;
use super::head::Pooling;
use crate::learn::document::Score;
use crate::learn::target::calibration::Calibration;
use crate::learn::target::{Method, Setting};
use crate::pretrained::Pin;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choice {
    /// The built-in methods come first.
    pub candidates: Vec<Candidate>,
    /// The models that the classifier needs.
    pub pretrained: Vec<Pin>,
    #[serde(default)]
    pub excerpt: Room,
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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Method(Method),
    Head(Pooling),
}

impl Choice {
    pub fn share(&self, candidate: &Candidate) -> f64 {
        candidate.weight / self.candidates.iter().map(|candidate| candidate.weight).sum::<f64>()
    }

    /// Whether a head has some weight.
    pub fn needs_vectors(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.kind.is_head() && candidate.weight > 0.0)
    }

    /// The built-in candidate whose attention picks a long text's excerpt.
    pub fn scout(&self) -> Option<usize> {
        self.candidates.iter().rposition(|candidate| !candidate.kind.is_head())
    }

    /// Whether the classifier keeps the candidate at this place.
    pub fn keeps(&self, place: usize) -> bool {
        self.candidates[place].weight > 0.0 || Some(place) == self.scout() && self.needs_vectors()
    }

    /// A line for each candidate, the weightiest first, then one for the models and one for each thing left out.
    pub fn lines(&self) -> Vec<String> {
        let mut candidates: Vec<_> = self.candidates.iter().collect();
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let line = |candidate: &Candidate| {
            let alone = candidate.dev.map(|score| format!(" (alone: {score})")).unwrap_or_default();
            format!("{:.0}% {}{alone}", 100.0 * self.share(candidate), candidate.kind)
        };
        let models: Vec<_> = self.pretrained.iter().map(|pin| pin.name.as_str()).collect();
        let models =
            (!models.is_empty()).then(|| format!("the word vectors are those of {}", models.join(" and ")));
        candidates.into_iter().map(line).chain(models).chain(self.left_out.iter().cloned()).collect()
    }
}

impl Kind {
    pub fn is_head(self) -> bool {
        matches!(self, Self::Head(_))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Method(method) => method.fmt(f),
            Self::Head(pooling) => pooling.fmt(f),
        }
    }
}
