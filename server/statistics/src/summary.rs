//! Means, spreads and bootstrap intervals.

use std::fmt;

use r2a_shared::random::seeded;
use rand::seq::IndexedRandom;
use serde::Serialize;

const RESAMPLES: usize = 2000;

/// Some runs' figures.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation, if there are two runs or more.
    pub deviation: Option<f64>,
    pub low: f64,
    pub high: f64,
}

/// A mean, and where 95% of its bootstrap resamples fall.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// It reorders the values.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let middles = [values.len().checked_sub(1)? / 2, values.len() / 2];
    let [low, high] = middles.map(|middle| *values.select_nth_unstable_by(middle, f64::total_cmp).1);
    Some(low.midpoint(high))
}

impl Spread {
    /// What a table of these shows, for its caption.
    pub fn explained(seeds: usize) -> String {
        match seeds {
            1 => "one seed gave it".into(),
            _ => format!("the mean of {seeds} seeds ± their standard deviation"),
        }
    }

    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let mean = mean(values.clone());
        let count = values.clone().count();
        let squares: f64 = values.clone().map(|value| (value - mean).powi(2)).sum();
        Self {
            mean,
            deviation: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()),
            low: values.clone().fold(f64::MAX, f64::min),
            high: values.fold(f64::MIN, f64::max),
        }
    }
}

impl Interval {
    /// Of the mean of the groups' means, resampling within each group. Given each row's difference
    /// between two methods, this is the paired bootstrap.
    pub fn bootstrap(groups: &[&[f64]]) -> Self {
        let random = &mut seeded(0, "bootstrap", 0);
        let mut resample =
            |group: &&[f64]| mean((0..group.len()).filter_map(|_| group.choose(random).copied()));
        let mut means: Vec<_> = (0..RESAMPLES).map(|_| mean(groups.iter().map(&mut resample))).collect();
        means.sort_unstable_by(f64::total_cmp);
        Self {
            mean: mean(groups.iter().map(|group| mean(group.iter().copied()))),
            low: means[RESAMPLES / 40],
            high: means[RESAMPLES - 1 - RESAMPLES / 40],
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}", self.mean)?;
        self.deviation.map_or(Ok(()), |deviation| write!(f, " ±{deviation:.1}"))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { mean, low, high }, digits) = (self, f.precision().unwrap_or(1));
        let star = if *low > 0.0 || *high < 0.0 { "*" } else { "" };
        write!(f, "{mean:+.digits$}{star} ({low:+.digits$} to {high:+.digits$})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_is_the_sample_deviation() {
        assert_eq!(Spread::of([1.0, 2.0, 6.0].into_iter()).to_string(), "3.0 ±2.6");
        assert_eq!(Spread::of([1.0].into_iter()).to_string(), "1.0");
    }

    #[test]
    fn the_interval_is_near_the_normal_one_and_groups_weigh_alike() {
        // A standard error of 1 / 20, which a constant second group halves.
        let noisy = [1.0, -1.0].repeat(200);
        for (groups, mean, reach) in [(vec![&noisy[..]], 0.0, 0.098), (vec![&noisy[..], &[4.0]], 2.0, 0.049)]
        {
            let found = Interval::bootstrap(&groups);
            assert_eq!(found.mean, mean);
            assert!(
                [found.high - mean, mean - found.low].iter().all(|side| (side / reach - 1.0).abs() < 0.1),
                "{found:?}"
            );
        }
    }
}
