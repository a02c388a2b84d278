//! A figure of two groups of people, with intervals from the jackknife: each person is left out in turn.

use std::ops::RangeInclusive;

use r2a_shared::api::{GroupComparison, GroupFigure};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::exact::TAIL;
use crate::mean;

/// With fewer people, an interval would say nothing.
const MIN_PEOPLE: usize = 3;

/// A sum, and how much it is a sum over.
#[derive(Clone, Copy, Default)]
pub struct Ratio {
    pub sum: f64,
    pub count: f64,
}

/// A group's figure is the ratio of its totals.
pub struct Group {
    /// What would go without each person.
    people: Vec<Ratio>,
    total: Ratio,
}

/// A figure's variance, and its degrees of freedom.
struct Uncertainty {
    variance: f64,
    freedom: f64,
}

impl Group {
    /// The mean of a value for each person.
    pub fn of_values(values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(values.into_iter().map(|sum| Ratio { sum, count: 1.0 }).collect(), 1.0)
    }

    /// A figure over pairs of people, from each one's sums over the pairs that they are in.
    pub fn of_pairs(people: impl IntoIterator<Item = Ratio>) -> Self {
        Self::new(people.into_iter().filter(|own| own.count > 0.0).collect(), 2.0)
    }

    fn new(people: Vec<Ratio>, times_counted: f64) -> Self {
        let total = |part: fn(&Ratio) -> f64| people.iter().map(part).sum::<f64>() / times_counted;
        Self { total: Ratio { sum: total(|own| own.sum), count: total(|own| own.count) }, people }
    }

    fn value(&self) -> Option<f64> {
        (self.total.count > 0.0).then(|| self.total.sum / self.total.count)
    }

    fn uncertainty(&self) -> Option<Uncertainty> {
        let without = |own: &Ratio| {
            let count = self.total.count - own.count;
            (count > 0.0).then(|| (self.total.sum - own.sum) / count)
        };
        let values = self.people.iter().map(without).collect::<Option<Vec<_>>>()?;
        let people = values.len() as f64;
        let centre = mean(values.iter().copied());
        let variance = (people - 1.0) * mean(values.iter().map(|value| (value - centre).powi(2)));
        (values.len() >= MIN_PEOPLE).then_some(Uncertainty { variance, freedom: people - 1.0 })
    }
}

impl Uncertainty {
    /// Of a difference, by Welch and Satterthwaite.
    fn with(self, other: Self) -> Self {
        let variance = self.variance + other.variance;
        let spread = self.variance.powi(2) / self.freedom + other.variance.powi(2) / other.freedom;
        Self { variance, freedom: variance.powi(2) / spread }
    }

    /// People who are all alike so far do not show that there is no doubt.
    fn around(self, value: f64) -> Option<[f64; 2]> {
        let distribution = StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.variance > 1e-18)?;
        let reach = distribution.inverse_cdf(1.0 - TAIL) * self.variance.sqrt();
        Some([value - reach, value + reach])
    }
}

/// `possible` is the range of a group's figure.
pub fn compare_groups(live: &Group, off: &Group, possible: RangeInclusive<f64>) -> GroupComparison {
    let (least, most) = possible.into_inner();
    let figure = |value: f64, uncertainty: Option<Uncertainty>, [low, high]: [f64; 2]| GroupFigure {
        value,
        interval: uncertainty
            .and_then(|own| own.around(value))
            .map(|ends| ends.map(|end| end.clamp(low, high))),
    };
    let of_group = |group: &Group| Some(figure(group.value()?, group.uncertainty(), [least, most]));
    let difference = |(first, second): (f64, f64)| {
        let uncertainty = live.uncertainty().zip(off.uncertainty()).map(|(live, off)| live.with(off));
        figure(first - second, uncertainty, [least - most, most - least])
    };
    GroupComparison {
        live: of_group(live),
        off: of_group(off),
        difference: live.value().zip(off.value()).map(difference),
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::random::seeded;
    use rand::RngExt;

    use super::*;

    /// From `scipy.stats.ttest_ind(live, off, equal_var=False).confidence_interval()`.
    #[test]
    fn means_get_welchs_interval() {
        let live = Group::of_values([12.0, 15.0, 9.0, 20.0]);
        let off = Group::of_values([8.0, 7.0, 10.0, 9.0, 6.0]);
        let difference = compare_groups(&live, &off, 0.0..=f64::MAX).difference.unwrap();
        let [low, high] = difference.interval.unwrap();
        assert_eq!(difference.value, 6.0);
        assert!((low + 1.1563).abs() < 1e-3 && (high - 13.1563).abs() < 1e-3, "{difference:?}");
    }

    #[test]
    fn people_who_are_few_or_all_alike_give_no_interval() {
        let comparison =
            compare_groups(&Group::of_values([1.0, 2.0]), &Group::of_values([3.0; 5]), 0.0..=9.0);
        let figures = [comparison.live, comparison.off, comparison.difference].map(Option::unwrap);
        assert_eq!(
            figures.map(|figure| (figure.value, figure.interval)),
            [(1.5, None), (3.0, None), (-1.5, None)]
        );
        assert_eq!(
            compare_groups(&Group::of_values([]), &Group::of_values([1.0]), 0.0..=9.0).difference,
            None
        );
    }

    #[test]
    fn an_interval_for_agreement_covers_although_pairs_share_people() {
        let random = &mut seeded(0, "groups", 0);
        let mut group = || {
            let skills: Vec<f64> = (0..8).map(|_| random.random_range(0.6..1.0)).collect();
            let mut people = [Ratio::default(); 8];
            for _ in 0..30 {
                let answers: Vec<_> = skills.iter().map(|&skill| random.random_bool(skill)).collect();
                for (own, answer) in people.iter_mut().zip(&answers) {
                    own.sum += answers.iter().filter(|other| *other == answer).count() as f64 - 1.0;
                    own.count += 7.0;
                }
            }
            Group::of_pairs(people)
        };
        let covers = |_: &_| {
            let [low, high] =
                compare_groups(&group(), &group(), 0.0..=1.0).difference.unwrap().interval.unwrap();
            (low..high).contains(&0.0)
        };
        let covered = (0..1000).filter(covers).count();
        assert!((935..990).contains(&covered), "{covered}");
    }
}
