//! Each method's settings, and the values that are tried.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Method;
use crate::Preset;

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

/// Those that change the features come first, so that they change least often.
pub(super) fn grid(method: Method, preset: Preset) -> Vec<(Hyperparameter, &'static [f64])> {
    match method {
        Method::Auto => vec![(LAMBDA, &[1.0])],
        Method::Svm => vec![(NGRAMS, &[3.0]), (COST, &[1e-3, 0.01, 0.1, 1.0, 10.0, 100.0, 1e3])],
        Method::RaSvm => vec![
            (NGRAMS, &[1.0, 3.0]),
            (COST, &[0.01, 0.1, 1.0, 10.0]),
            (MARGIN, &[0.01, 0.1, 1.0]),
            (CONTRAST, &[0.01, 0.1, 1.0]),
        ],
        Method::Loglinear => vec![(MIN_COUNT, &[1.0, 4.0]), (VARIANCE, &[0.01, 0.1, 1.0, 10.0])],
        Method::AnnotatorCrf => vec![
            (MIN_COUNT, &[1.0, 4.0]),
            (VARIANCE, &[0.01, 0.1, 1.0]),
            (RATIONALE_WEIGHT, &[0.003, 0.02, 0.1]),
        ],
        Method::RaCnn => vec![(DROPOUT, &[0.5])],
        Method::Trans => Vec::new(),
        Method::RaTrans | Method::R2a | Method::Oracle => match preset {
            Preset::Default => vec![(LAMBDA, &[0.1, 1.0, 10.0])],
            Preset::Paper => vec![(LAMBDA, &[100.0, 10.0, 1.0, 0.1, 0.01])],
        },
    }
}

/// What `auto` tries of a built-in candidate's settings, in the place of the whole grid.
pub(super) fn narrowed(method: Method) -> Vec<(Hyperparameter, &'static [f64])> {
    match method {
        Method::Svm => vec![(COST, &[1.0, 100.0])],
        Method::RaSvm => vec![(COST, &[1.0]), (MARGIN, &[0.1, 1.0]), (CONTRAST, &[0.01, 1.0])],
        _ => vec![(LAMBDA, &[1.0])],
    }
}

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
