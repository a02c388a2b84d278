//! Krippendorff's alpha for nominal values, which allows any number of coders on each unit.

/// The sums that alpha needs, over the units seen so far.
#[derive(Default)]
pub struct Agreement {
    /// How often each value occurs in a unit that has at least two.
    totals: Vec<f64>,
    /// The coincidences of unequal values.
    disagreement: f64,
}

impl Agreement {
    /// Adds so many units, in each of which value `v` was given `counts[v]` times.
    pub fn add(&mut self, counts: &[u32], units: usize) {
        let coders = f64::from(counts.iter().sum::<u32>());
        if coders < 2.0 {
            return;
        }
        self.totals.resize(self.totals.len().max(counts.len()), 0.0);
        for (total, &count) in self.totals.iter_mut().zip(counts) {
            let count = f64::from(count);
            *total += units as f64 * count;
            self.disagreement += units as f64 * count * (coders - count) / (coders - 1.0);
        }
    }

    /// `None` if there is only one value, so that nobody could have disagreed.
    pub fn alpha(&self) -> Option<f64> {
        let all: f64 = self.totals.iter().sum();
        let by_chance: f64 = self.totals.iter().map(|total| total * (all - total)).sum();
        (by_chance > 0.0).then(|| 1.0 - (all - 1.0) * self.disagreement / by_chance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_worked_by_hand_with_a_lone_answer_and_uneven_coders() {
        let mut agreement = Agreement::default();
        for (counts, units) in [(&[2][..], 2), (&[1, 2], 1), (&[0, 2], 1), (&[0, 0, 1], 5)] {
            agreement.add(counts, units);
        }
        // Five of one value and four of the other, with two unequal coincidences: 1 - 8 * 2 / 40.
        assert!((agreement.alpha().unwrap() - 0.6).abs() < 1e-12);
    }

    #[test]
    fn one_value_throughout_has_no_alpha() {
        let mut agreement = Agreement::default();
        agreement.add(&[3, 0], 4);
        assert_eq!(agreement.alpha(), None);
    }
}
