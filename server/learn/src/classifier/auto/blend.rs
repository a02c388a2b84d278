//! The weights with which the candidates' log-odds are added.

use crate::classifier::calibration::{Calibration, log_softmax};
use crate::classifier::dev::{Logits, Scorer};

const SWEEPS: usize = 200;
/// Of the normal prior on each weight, at a scale of 1. With less, the weights follow the luck of a few dozen rows.
const PRECISION: f64 = 100.0;
/// A candidate with a smaller share is not worth its time in every prediction.
const MIN_SHARE: f64 = 0.03;

/// In nats. By less, a candidate may beat the others on a few dozen rows by luck.
const DECISIVE_LEAD: f64 = 3.0;

/// One held-out text: its class, how much it counts, and each candidate's logits.
struct HeldOutLogits {
    pub class: usize,
    pub weight: f64,
    pub logits: Vec<Vec<f32>>,
}

impl HeldOutLogits {
    fn blended(&self, weights: &[f64]) -> Vec<f64> {
        let sum = |class: usize| {
            self.logits.iter().zip(weights).map(|(own, weight)| f64::from(own[class]) * weight).sum()
        };
        (0..self.logits[0].len()).map(sum).collect()
    }
}

/// The candidates' weights, and the calibration of their sum.
pub struct Blend {
    pub weights: Vec<f64>,
    pub calibration: Calibration,
    /// What those make of each text.
    pub logits: Logits,
}

impl Blend {
    /// Chosen on the texts that are used. Each candidate has logits for every text.
    pub fn new(
        candidates: &[&Logits],
        expected: &[f64],
        classes: &[usize],
        is_used: &[bool],
        scorer: Scorer,
    ) -> Self {
        let used = (0..classes.len()).filter(|&text| is_used[text]);
        let class_weights = scorer.weights(used.clone().map(|text| classes[text]));
        let of_text = |text: usize| HeldOutLogits {
            class: classes[text],
            weight: class_weights[classes[text]],
            logits: candidates.iter().map(|logits| logits[text].clone()).collect(),
        };
        let weights = weigh(&used.clone().map(of_text).collect::<Vec<_>>(), expected);
        let blended = |text| of_text(text).blended(&weights).into_iter().map(|logit| logit as f32).collect();
        let sums: Logits = (0..classes.len()).map(blended).collect();
        let calibration = scorer.calibrate(used.map(|text| (&sums[text], classes[text]))).0;
        Self { logits: sums.iter().map(|logits| calibration.apply(logits)).collect(), weights, calibration }
    }
}

/// The weights, given those `expected` before any row is seen. If a candidate of which nothing was
/// expected clearly beats their blend on its own, the expectation was wrong for these texts, and it takes the lead.
fn weigh(all_logits: &[HeldOutLogits], expected: &[f64]) -> Vec<f64> {
    let loss = |weights: &Vec<f64>| -> f64 {
        all_logits
            .iter()
            .map(|row_logits| -row_logits.weight * log_softmax(row_logits.blended(weights))[row_logits.class])
            .sum()
    };
    // The scale comes first, or candidates that are only too sure of themselves would lose to one that knows nothing.
    let scaled = |scale: f64| expected.iter().map(|weight| scale * weight).collect::<Vec<_>>();
    let scales = (-8..=4).map(|step| 2f64.powf(f64::from(step) / 2.0));
    let costs = scales.map(|scale| (loss(&scaled(scale)) + scale.ln().powi(2), scale));
    let scale = costs.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are some").1;
    let weights = likeliest(all_logits, &scaled(scale), PRECISION / scale.max(0.5).powi(2));
    let alone = |own| (0..expected.len()).map(|other| f64::from(other == own)).collect::<Vec<_>>();
    let outsiders = (0..expected.len()).filter(|&own| expected[own] == 0.0).map(alone);
    match outsiders.map(|outsider| (loss(&outsider), outsider)).min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((least, outsider)) if least + DECISIVE_LEAD < loss(&weights) => {
            likeliest(all_logits, &outsider, PRECISION)
        }
        _ => weights,
    }
}

/// None is negative, and none has a share that is small but not zero.
fn likeliest(all_logits: &[HeldOutLogits], expected: &[f64], precision: f64) -> Vec<f64> {
    let mut kept: Vec<_> = (0..expected.len()).collect();
    loop {
        let mut weights = fit(all_logits, expected, precision, &kept);
        kept.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        match kept[..] {
            [_, .., weakest] if weights[weakest] <= MIN_SHARE * weights.iter().sum::<f64>() => kept.pop(),
            _ => {
                // As in calibration, the ranking is never erased.
                weights[kept[0]] = weights[kept[0]].max(MIN_SHARE);
                return weights;
            }
        };
    }
}

/// Newton's method, a weight at a time. The problem is convex.
fn fit(all_logits: &[HeldOutLogits], expected: &[f64], precision: f64, kept: &[usize]) -> Vec<f64> {
    let mut weights = vec![0.0; expected.len()];
    for _ in 0..SWEEPS {
        let mut moved = 0.0;
        for &own in kept {
            let mut slope = precision * (weights[own] - expected[own]);
            let mut curvature = precision;
            for row_logits in all_logits {
                let mut mean = 0.0;
                let mut square = 0.0;
                for (log, &logit) in
                    log_softmax(row_logits.blended(&weights)).into_iter().zip(&row_logits.logits[own])
                {
                    mean += log.exp() * f64::from(logit);
                    square += log.exp() * f64::from(logit).powi(2);
                }
                slope += row_logits.weight * (mean - f64::from(row_logits.logits[own][row_logits.class]));
                curvature += row_logits.weight * (square - mean * mean);
            }
            // Where the blend is very sure the curvature vanishes, and a full step would overshoot.
            let step = (slope / curvature).clamp(-0.25, 0.25).min(weights[own]);
            weights[own] -= step;
            moved += step.abs();
        }
        if moved < 1e-3 {
            break;
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two independent witnesses who are each right three times in four, and one who is always wrong.
    fn witnesses() -> Vec<HeldOutLogits> {
        let vote = |class: usize| [vec![3f32.ln(), 0.0], vec![0.0, 3f32.ln()]][class].clone();
        let row_logits = |row: usize| {
            let class = row / 16 % 2;
            let errs = [row.is_multiple_of(4), (row / 4).is_multiple_of(4), true];
            HeldOutLogits {
                class,
                weight: 1.0,
                logits: errs.map(|errs| vote(class ^ usize::from(errs))).into(),
            }
        };
        (0..32_000).map(row_logits).collect()
    }

    #[test]
    fn independent_evidence_adds_up_and_a_misleading_candidate_is_dropped() {
        let weights = weigh(&witnesses(), &[0.3; 3]);
        assert!((weights[0] - 1.0).abs() < 0.1 && (weights[1] - 1.0).abs() < 0.1, "{weights:?}");
        assert_eq!(weights[2], 0.0);
    }

    #[test]
    fn a_few_rows_can_overturn_the_expectation() {
        let weights = weigh(&witnesses()[..48], &[0.0, 0.0, 1.2]);
        assert!(weights[0] > 0.9 && weights[2] == 0.0, "{weights:?}");
    }

    #[test]
    fn a_candidate_that_is_only_too_sure_does_not_lose_to_one_that_knows_nothing() {
        let too_sure = |row: HeldOutLogits| {
            let logits = vec![vec![0.0; 2], row.logits[0].iter().map(|logit| 8.0 * logit).collect()];
            HeldOutLogits { logits, ..row }
        };
        let weights = weigh(&witnesses().into_iter().take(20).map(too_sure).collect::<Vec<_>>(), &[0.0, 1.0]);
        assert!(weights[0] == 0.0 && (0.1..0.3).contains(&weights[1]), "{weights:?}");
    }

    #[test]
    fn with_nothing_held_out_the_weights_are_those_expected() {
        assert_eq!(weigh(&[], &[0.0, 0.5, 0.25]), [0.0, 0.5, 0.25]);
    }

    #[test]
    fn one_candidate_stays_though_it_misleads() {
        let only_last =
            |row_logits: HeldOutLogits| HeldOutLogits { logits: row_logits.logits[2..].into(), ..row_logits };
        assert_eq!(weigh(&witnesses().into_iter().map(only_last).collect::<Vec<_>>(), &[1.0]), [MIN_SHARE]);
    }
}
