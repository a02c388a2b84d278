//! The hyperparameters, and their values in one fit.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A value for each of a method's hyperparameters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting(pub BTreeMap<String, f64>);

pub struct Hyperparameter {
    pub(super) name: &'static str,
    pub(super) allowed: RangeInclusive<f64>,
    pub(super) whole: bool,
}

pub const LAMBDA: Hyperparameter = Hyperparameter { name: "lambda", allowed: 0.0..=1e3, whole: false };
pub const DROPOUT: Hyperparameter = Hyperparameter { name: "dropout", allowed: 0.0..=0.9, whole: false };
pub const NGRAMS: Hyperparameter = Hyperparameter { name: "ngrams", allowed: 1.0..=3.0, whole: true };
pub const COST: Hyperparameter = Hyperparameter { name: "c", allowed: 1e-4..=1e4, whole: false };
pub const MARGIN: Hyperparameter = Hyperparameter { name: "mu", allowed: 1e-3..=1e2, whole: false };
pub const CONTRAST: Hyperparameter = Hyperparameter { name: "contrast", allowed: 0.0..=1e2, whole: false };
pub const MIN_COUNT: Hyperparameter = Hyperparameter { name: "min-count", allowed: 1.0..=1e6, whole: true };
pub const VARIANCE: Hyperparameter = Hyperparameter { name: "variance", allowed: 1e-4..=1e4, whole: false };
pub const RATIONALE_WEIGHT: Hyperparameter =
    Hyperparameter { name: "rationale-weight", allowed: 0.0..=10.0, whole: false };

/// The values to try. Hyperparameters that change the features come first, so that they change least often.
pub type Grid = &'static [(Hyperparameter, &'static [f64])];

impl Setting {
    /// Zero for a hyperparameter that the method lacks, which switches that part of the model off.
    pub fn get(&self, hyperparameter: &Hyperparameter) -> f64 {
        self.0.get(hyperparameter.name).copied().unwrap_or(0.0)
    }

    pub fn with(mut self, name: &str, value: f64) -> Self {
        self.0.insert(name.into(), value);
        self
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&if values.is_empty() { "no settings".into() } else { values.join(" ") })
    }
}
