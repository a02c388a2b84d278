//! When to look at the dev set, slow down and stop.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Schedule {
    pub rate: f64,
    pub check_every: usize,
    pub max_steps: Option<usize>,
    /// Stop after this many checks in a row with no new best.
    pub patience: usize,
    /// Check and keep a running average of the weights, in which the latest step has this share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub averaging: Option<f32>,
    /// The first step that ends after this is the last.
    #[serde(skip)]
    pub until: Option<Instant>,
}

impl Schedule {
    /// The R2A authors' schedule, which has no limit but patience.
    pub const PAPER: Self =
        Self { rate: 1e-3, check_every: 100, max_steps: None, patience: 10, averaging: None, until: None };

    pub fn checks_at(&self, step: usize) -> bool {
        step.is_multiple_of(self.check_every) || Some(step) == self.max_steps
    }

    pub fn is_over(&self, step: usize, watch: &Watch) -> bool {
        watch.checks_since_best >= self.patience || self.max_steps.is_some_and(|most| step >= most)
    }
}

/// Follows one dev loss: its best so far, and the plateaus that cut the learning rate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watch {
    best: Option<f32>,
    checks_since_best: usize,
    plateaus: i32,
}

impl Watch {
    const PLATEAU_CHECKS: usize = 6;

    /// Returns whether `loss` is a new best.
    pub fn observe(&mut self, loss: f32) -> Result<bool> {
        ensure!(loss.is_finite(), "training diverged: the dev loss is not a number; try lower loss weights");
        let gained = self.best.is_none_or(|best| loss < best - 1e-4 * best.abs());
        if gained {
            (self.best, self.checks_since_best) = (Some(loss), 0);
        } else {
            self.checks_since_best += 1;
            self.plateaus += i32::from(self.checks_since_best.is_multiple_of(Self::PLATEAU_CHECKS));
        }
        Ok(gained)
    }

    pub fn rate(&self, schedule: &Schedule) -> f64 {
        schedule.rate * 0.1f64.powi(self.plateaus)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sixth_check_without_a_gain_cuts_the_rate_and_the_tenth_stops() {
        let schedule = Schedule::PAPER;
        let mut watch = Watch::default();
        assert!(watch.observe(1.0).unwrap());
        for check in 1..=10 {
            assert!(!watch.observe(0.99999).unwrap());
            assert!((watch.rate(&schedule) - if check < 6 { 1e-3 } else { 1e-4 }).abs() < 1e-12);
            assert_eq!(schedule.is_over(0, &watch), check == 10);
        }
        assert!(watch.observe(f32::NAN).is_err());
    }
}
