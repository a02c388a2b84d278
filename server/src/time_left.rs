//! How long a stage of work has to go, from its pace so far.

use std::time::{Duration, Instant};

/// No estimate is given until the pace has been measured for this long.
const MIN_MEASURED: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default)]
pub struct TimeLeft {
    steps: Option<usize>,
    /// The pace is measured from the first step reported, since a resumed stage does not start at 0.
    first: Option<(usize, Instant)>,
}

impl TimeLeft {
    pub fn of(steps: Option<usize>) -> Self {
        Self { steps, first: None }
    }

    /// In seconds, once there is a pace to go by.
    pub fn at(&mut self, step: usize, now: Instant) -> Option<u64> {
        let (first, start) = *self.first.get_or_insert((step, now));
        let time = Some(now - start).filter(|&time| time >= MIN_MEASURED && step > first)?;
        Some((time.as_secs_f64() * self.steps?.saturating_sub(step) as f64 / (step - first) as f64) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_stage_goes_by_its_own_pace() {
        let start = Instant::now();
        let times = |mut left: TimeLeft| {
            [(500, 0), (510, 1), (600, 10), (1200, 20)]
                .map(|(step, seconds)| left.at(step, start + Duration::from_secs(seconds)))
        };
        assert_eq!(times(TimeLeft::of(Some(1000))), [None, None, Some(40), Some(0)]);
        assert_eq!(times(TimeLeft::of(None)), [None; 4]);
    }
}
