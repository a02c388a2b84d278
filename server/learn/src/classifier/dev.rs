//! Texts that are kept out of training, and how a model is scored on them.

use std::cell::RefCell;

use super::calibration::{Calibration, Sample};
use super::{Example, Fit, Model};
use crate::device::Capacity;
use crate::sampling::inference_batches;
use crate::score::Score;

/// For each text, one for each class.
pub type Logits = Vec<Vec<f32>>;

/// Calibrates held-out logits, and scores them.
#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    classes: usize,
    pub calibrates: bool,
    /// Of the calibration's prior.
    pub precision: f64,
    /// A linear model's scores may be of any size. A network's are already log-odds.
    rescales: bool,
    class_shares: Option<&'a [f64]>,
}

impl<'a> Scorer<'a> {
    pub fn new(fit: Fit<'a>) -> Self {
        Self {
            classes: fit.classes.len(),
            calibrates: fit.plan.calibrates,
            precision: 1.0,
            rescales: !fit.plan.method.is_neural(),
            class_shares: fit.class_shares,
        }
    }

    fn counts(self, classes: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut counts = vec![0.0; self.classes];
        classes.for_each(|class| counts[class] += 1.0);
        counts
    }

    pub fn has_every_class(self, classes: impl Iterator<Item = usize>) -> bool {
        !self.counts(classes).contains(&0.0)
    }

    /// For each class, the weight that gives texts of these classes the mix that is expected.
    /// They add up to the texts' effective count, so a few that stand for many move a calibration little.
    pub fn weights(self, classes: impl Iterator<Item = usize>) -> Vec<f64> {
        let Some(shares) = self.class_shares else { return vec![1.0; self.classes] };
        let counts = self.counts(classes);
        let weights: Vec<_> =
            shares.iter().zip(&counts).map(|(share, count)| share / count.max(1.0)).collect();
        let sum = |power| {
            weights.iter().zip(&counts).map(|(weight, count)| count * weight.powi(power)).sum::<f64>()
        };
        let scale = sum(1) / sum(2).max(f64::MIN_POSITIVE);
        weights.iter().map(|weight| weight * scale).collect()
    }

    /// Each text comes as its logits and its class.
    pub fn calibrate<'t>(
        self,
        texts: impl Iterator<Item = (&'t Vec<f32>, usize)> + Clone,
    ) -> (Calibration, Score) {
        let classes = texts.clone().map(|(_, class)| class);
        let weights = self.weights(classes.clone());
        let samples: Vec<_> = texts
            .map(|(logits, class)| Sample { logits: logits.clone(), class, weight: weights[class] })
            .collect();
        if samples.is_empty() {
            return (Calibration::identity(self.classes), Score::default());
        }
        let start = if self.rescales {
            Calibration::to_unit_spread(&samples)
        } else {
            Calibration::identity(self.classes)
        };
        let calibration = if self.calibrates && self.has_every_class(classes) {
            start.refined(&samples, self.precision)
        } else {
            start
        };
        let score = calibration.score(&samples);
        (calibration, score)
    }
}

/// The texts by which one model is stopped.
pub struct Dev<'a> {
    examples: &'a [&'a Example],
    scorer: Scorer<'a>,
    capacity: Capacity,
    checks: RefCell<Vec<Logits>>,
}

impl<'a> Dev<'a> {
    pub fn new(fit: Fit, scorer: Scorer<'a>, examples: &'a [&'a Example]) -> Self {
        Self { examples, scorer, capacity: fit.compute.capacity, checks: RefCell::default() }
    }

    /// The score that `model` has once it is calibrated.
    pub(super) fn score(&self, model: &dyn Model) -> Score {
        let logits = self.logits(model);
        let score =
            self.scorer.calibrate(logits.iter().zip(self.examples.iter().map(|example| example.class))).1;
        self.checks.borrow_mut().push(logits);
        score
    }

    pub(super) fn logits(&self, model: &dyn Model) -> Logits {
        let identity = Calibration::identity(self.scorer.classes);
        let batches =
            inference_batches(self.examples.iter().map(|example| &example.text), |text| text.size());
        let outputs = self.capacity.map(batches, |texts| model.read(&texts, &identity));
        outputs.flatten().map(|output| output.logits).collect()
    }

    /// The logits at each call of [`score`](Self::score).
    pub fn into_checks(self) -> Vec<Logits> {
        self.checks.into_inner()
    }
}
