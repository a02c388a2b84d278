//! A scale, and a bias for each class, fitted to a classifier's logits on rows that it did not learn from.
//!
//! Fine-tuning on a few hundred rows ranks texts well but leaves the threshold adrift, all the more
//! when the dev texts are longer or from another source than the annotated ones.

use serde::{Deserialize, Serialize};

use crate::score::{Score, highest};

const ITERATIONS: usize = 50;
/// The scale stays positive, so that calibration never reverses the ranking.
const MIN_SCALE: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    scale: f64,
    biases: Vec<f64>,
}

/// One dev text's logits and its true class.
pub struct Sample {
    pub logits: Vec<f32>,
    pub class: usize,
    /// How much it counts in a loss.
    pub weight: f64,
}

impl Calibration {
    pub fn identity(classes: usize) -> Self {
        Self { scale: 1.0, biases: vec![0.0; classes] }
    }

    /// The scale at which the logits' root mean square is 1.
    pub fn to_unit_spread(samples: &[Sample]) -> Self {
        let classes = samples[0].logits.len();
        let squares: f64 =
            samples.iter().flat_map(|sample| &sample.logits).map(|&logit| f64::from(logit).powi(2)).sum();
        let spread = (squares / (samples.len() * classes) as f64).sqrt();
        Self { scale: if spread > 1e-6 { spread.recip() } else { 1.0 }, ..Self::identity(classes) }
    }

    /// Fits the rest to the logits as this scale leaves them.
    pub fn refined(&self, samples: &[Sample], precision: f64) -> Self {
        let scaled = samples.iter().map(|sample| Sample { logits: self.apply(&sample.logits), ..*sample });
        let fitted = Self::fit(&scaled.collect::<Vec<_>>(), self.biases.len(), precision);
        Self { scale: self.scale * fitted.scale, ..fitted }
    }

    pub fn apply(&self, logits: &[f32]) -> Vec<f32> {
        logits
            .iter()
            .zip(&self.biases)
            .map(|(&logit, bias)| (self.scale * f64::from(logit) + bias) as f32)
            .collect()
    }

    /// Whether a stored one suits so many classes, and cannot overflow.
    pub fn is_usable(&self, classes: usize) -> bool {
        self.biases.len() == classes
            && self.biases.iter().chain([&self.scale]).all(|value| value.abs() < 1e12)
    }

    /// Maximises the likelihood under a normal prior around the identity, which keeps a small
    /// dev set from moving anything far. The problem is convex.
    fn fit(samples: &[Sample], classes: usize, precision: f64) -> Self {
        let mut best = Self::identity(classes);
        let (mut objective, mut step) = best.objective_and_step(samples, precision);
        for _ in 0..ITERATIONS {
            let tries = (0..10).map(|halvings| best.moved(&step, 0.5f64.powi(halvings)));
            let mut tries = tries.map(|moved| (moved.objective_and_step(samples, precision), moved));
            match tries.find(|((own, _), _)| *own < objective - 1e-6) {
                Some(better) => ((objective, step), best) = better,
                None => break,
            }
        }
        best
    }

    pub fn score(&self, samples: &[Sample]) -> Score {
        let is_right = |sample: &&Sample| {
            let narrowed: Vec<_> =
                self.log_probabilities(sample).into_iter().map(|value| value as f32).collect();
            highest(&narrowed) == sample.class
        };
        let count = samples.len() as f32;
        Score {
            loss: (self.loss(samples) / samples.iter().map(|sample| sample.weight).sum::<f64>()) as f32,
            accuracy: Some(samples.iter().filter(is_right).count() as f32 / count),
        }
    }

    fn log_probabilities(&self, sample: &Sample) -> Vec<f64> {
        let logits = sample.logits.iter().zip(&self.biases);
        log_softmax(logits.map(|(&logit, bias)| self.scale * f64::from(logit) + bias).collect())
    }

    fn loss(&self, samples: &[Sample]) -> f64 {
        samples.iter().map(|sample| -sample.weight * self.log_probabilities(sample)[sample.class]).sum()
    }

    /// The loss with the prior's term, and each parameter's gradient over its own curvature.
    fn objective_and_step(&self, samples: &[Sample], precision: f64) -> (f64, Self) {
        let mut objective = 0.5
            * precision
            * ((self.scale - 1.0).powi(2) + self.biases.iter().map(|bias| bias * bias).sum::<f64>());
        let mut gradient = Self {
            scale: precision * (self.scale - 1.0),
            biases: self.biases.iter().map(|bias| precision * bias).collect(),
        };
        let mut curvature = Self { scale: precision, biases: vec![precision; self.biases.len()] };
        let mut odds = vec![0.0; self.biases.len()];
        for Sample { logits, class, weight } in samples {
            for ((odds, &logit), bias) in odds.iter_mut().zip(logits).zip(&self.biases) {
                *odds = self.scale * f64::from(logit) + bias;
            }
            let most = odds.iter().copied().fold(f64::MIN, f64::max);
            let own = odds[*class] - most;
            odds.iter_mut().for_each(|odds| *odds = (*odds - most).exp());
            let total: f64 = odds.iter().sum();
            objective += weight * (total.ln() - own);
            let mut mean = 0.0;
            let mut square = 0.0;
            for (((odds, &logit), gradient), curvature) in
                odds.iter().zip(logits).zip(&mut gradient.biases).zip(&mut curvature.biases)
            {
                let probability = odds / total;
                let logit = f64::from(logit);
                *gradient += weight * probability;
                *curvature += weight * probability * (1.0 - probability);
                mean += probability * logit;
                square += probability * logit * logit;
            }
            gradient.biases[*class] -= weight;
            gradient.scale += weight * (mean - f64::from(logits[*class]));
            curvature.scale += weight * (square - mean * mean);
        }
        let biases =
            gradient.biases.iter().zip(curvature.biases).map(|(gradient, curvature)| gradient / curvature);
        (objective, Self { scale: gradient.scale / curvature.scale, biases: biases.collect() })
    }

    fn moved(&self, step: &Self, share: f64) -> Self {
        Self {
            scale: (self.scale - share * step.scale).max(MIN_SCALE),
            biases: self.biases.iter().zip(&step.biases).map(|(bias, step)| bias - share * step).collect(),
        }
    }
}

pub fn log_softmax(logits: Vec<f64>) -> Vec<f64> {
    let most = logits.iter().copied().fold(f64::MIN, f64::max);
    let total = most + logits.iter().map(|logit| (logit - most).exp()).sum::<f64>().ln();
    logits.into_iter().map(|logit| logit - total).collect()
}

pub fn softmax(logits: &[f32]) -> Vec<f32> {
    log_softmax(logits.iter().copied().map(f64::from).collect())
        .into_iter()
        .map(|log| log.exp() as f32)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two kinds of text, each three times as likely to be of one class as of the other, but with
    /// log-odds of 4 and 8: both on the same side.
    fn drifted(copies: usize) -> Vec<Sample> {
        let rows = [(4.0, 0), (4.0, 0), (4.0, 0), (4.0, 1), (8.0, 0), (8.0, 1), (8.0, 1), (8.0, 1)];
        rows.repeat(copies)
            .into_iter()
            .map(|(odds, class)| Sample { logits: vec![-odds / 2.0, odds / 2.0], class, weight: 1.0 })
            .collect()
    }

    #[test]
    fn a_drifted_threshold_is_put_right() {
        let samples = drifted(500);
        assert_eq!(Calibration::identity(2).score(&samples).accuracy, Some(0.5));
        let score = Calibration::fit(&samples, 2, 1.0).score(&samples);
        let entropy = -(0.75 * 0.75f32.ln() + 0.25 * 0.25f32.ln());
        assert!(score.accuracy == Some(0.75) && (score.loss - entropy).abs() < 0.01, "{score}");
    }

    #[test]
    fn a_few_rows_that_are_already_right_change_little() {
        let samples =
            [0, 1].map(|class| Sample { logits: vec![3.0 - 6.0 * class as f32, 0.0], class, weight: 1.0 });
        let fitted = Calibration::fit(&samples, 2, 1.0);
        assert!((fitted.scale - 1.0).abs() < 0.3 && fitted.biases[0].abs() < 0.01, "{fitted:?}");
    }
}
