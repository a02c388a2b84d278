//! How an annotator marks words: a linear-chain CRF over the tags out (0) and in (1), which starts
//! after an unmarked word.

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::minimize::{Effort, minimize};

/// How sharply evidence for a label is told from evidence against it.
const SHARPNESS: f64 = 10.0;
/// No fitted score comes near this, but a line search may try one. Within it, no product overflows.
const MAX_SCORE: f64 = 100.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// How far marks follow words that speak for the label.
    pub relevant: f64,
    /// How far they shun words that speak against it.
    pub anti: f64,
    /// The score of one tag after another, as `[before][after]`.
    pub transitions: [[f64; 2]; 2],
}

/// A word's weight for the text's label, split into two parts that add up to it.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    supporting: f64,
    opposing: f64,
    /// The derivative of the supporting part.
    slope: f64,
}

/// What a style expects of a text.
pub struct Expectation {
    pub log_partition: f64,
    /// Each word's probability of being marked.
    pub marked: Vec<f64>,
    pub transitions: [[f64; 2]; 2],
}

/// The log-probability of one text's marks, with its gradients.
pub struct Likelihood {
    pub value: f64,
    /// In the order of [`Style::from_slice`].
    pub by_style: [f64; 6],
    /// By each word's weight for the label.
    pub by_word: Vec<f64>,
}

impl Evidence {
    pub fn new(weight: f64) -> Self {
        let sharp = SHARPNESS * weight;
        let tail = (-SHARPNESS * weight.abs()).exp();
        let supporting = (sharp.max(0.0) + tail.ln_1p() - std::f64::consts::LN_2) / SHARPNESS;
        let slope = if weight > 0.0 { 1.0 } else { tail } / (1.0 + tail);
        Self { supporting, opposing: weight - supporting, slope }
    }
}

impl Style {
    fn from_slice(values: &[f64]) -> Self {
        Self {
            relevant: values[0],
            anti: values[1],
            transitions: [[values[2], values[3]], [values[4], values[5]]],
        }
    }

    fn to_vec(self) -> Vec<f64> {
        [&[self.relevant, self.anti], self.transitions.as_flattened()].concat()
    }

    /// What the unit normal prior charges for this style.
    pub fn penalty(self) -> f64 {
        self.to_vec().iter().map(|value| value * value / 2.0).sum()
    }

    /// The style, sought from this one, that best explains these texts' marks, which count `weight` times.
    pub(super) fn fitted(
        self,
        texts: &[(Vec<Evidence>, &[bool])],
        weight: f64,
        effort: Effort,
    ) -> Result<Self> {
        let words = texts.iter().flat_map(|(evidence, _)| evidence);
        let squares: f64 = words.clone().map(|word| word.supporting.powi(2) + word.opposing.powi(2)).sum();
        let count = words.count() as f64;
        let curvature = [squares, squares, count, count, count, count].map(|sum| 1.0 + 0.2 * weight * sum);
        let (best, _) = minimize(&self.to_vec(), curvature, effort, |point| {
            let style = Self::from_slice(point);
            let parts = texts.par_iter().map(|(evidence, marks)| style.likelihood(evidence, marks));
            let mut loss = style.penalty();
            let mut gradient = point.to_vec();
            for (value, by_style) in parts.map(|part| (part.value, part.by_style)).collect::<Vec<_>>() {
                loss -= weight * value;
                gradient.iter_mut().zip(by_style).for_each(|(sum, part)| *sum -= weight * part);
            }
            (loss, gradient)
        })?;
        Ok(Self::from_slice(&best))
    }

    /// What a word adds to the score by being marked.
    pub fn emission(&self, evidence: &Evidence) -> f64 {
        bounded(self.relevant * evidence.supporting + self.anti * evidence.opposing)
    }

    /// Forward and backward, on probabilities that are normalised at each word.
    pub fn expect(&self, evidence: &[Evidence]) -> Expectation {
        let [[stay_out, enter], [leave, stay_in]] =
            self.transitions.map(|row| row.map(|score| bounded(score).exp()));
        // For each word and each of its tags, the chance that the word before was marked.
        let mut came_from_in = Vec::with_capacity(evidence.len());
        let mut outside = 1.0;
        let mut inside = 0.0;
        let mut log_partition = 0.0;
        let mut product = 1.0f64;
        for evidence in evidence {
            let to_out = outside * stay_out + inside * leave;
            let to_in = outside * enter + inside * stay_in;
            came_from_in.push([inside * leave / to_out, inside * stay_in / to_in]);
            let to_in = to_in * self.emission(evidence).exp();
            let total = to_out + to_in;
            (outside, inside) = (to_out / total, to_in / total);
            product *= total;
            if !(1e-100..1e100).contains(&product) {
                log_partition += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        let mut marked = vec![0.0; evidence.len()];
        let mut transitions = [[0.0; 2]; 2];
        for (marked, [if_out, if_in]) in marked.iter_mut().zip(came_from_in).rev() {
            *marked = inside;
            let left = (1.0 - inside) * if_out;
            let stayed = inside * if_in;
            transitions[0][0] += 1.0 - inside - left;
            transitions[0][1] += inside - stayed;
            transitions[1][0] += left;
            transitions[1][1] += stayed;
            inside = left + stayed;
        }
        Expectation { log_partition: log_partition + product.ln(), marked, transitions }
    }

    pub fn likelihood(&self, evidence: &[Evidence], marks: &[bool]) -> Likelihood {
        let Expectation { log_partition, marked: mut by_word, transitions } = self.expect(evidence);
        let mut value = -log_partition;
        let mut before = 0;
        let mut by_style =
            [0.0, 0.0, -transitions[0][0], -transitions[0][1], -transitions[1][0], -transitions[1][1]];
        for ((evidence, &mark), by_word) in evidence.iter().zip(marks).zip(&mut by_word) {
            let tag = usize::from(mark);
            let surprise = f64::from(mark) - *by_word;
            value += f64::from(mark) * self.emission(evidence) + bounded(self.transitions[before][tag]);
            by_style[0] += surprise * evidence.supporting;
            by_style[1] += surprise * evidence.opposing;
            by_style[2 + 2 * before + tag] += 1.0;
            *by_word = surprise * (self.relevant * evidence.slope + self.anti * (1.0 - evidence.slope));
            before = tag;
        }
        Likelihood { value, by_style, by_word }
    }
}

fn bounded(score: f64) -> f64 {
    score.clamp(-MAX_SCORE, MAX_SCORE)
}

#[cfg(test)]
mod tests {
    use r2a_shared::random::seeded;
    use rand::RngExt;

    use super::*;

    #[track_caller]
    fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
        let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance);
        assert!(near && found.len() == expected.len(), "{found:?} for {expected:?}");
    }

    #[test]
    fn the_worked_case() {
        let style = Style::from_slice(&[2.0, 1.0, 0.5, -1.0, -0.5, 0.3]);
        let evidence = [-0.2, 0.3, 0.05, 0.3].map(Evidence::new);
        let Likelihood { value, by_style, by_word } =
            style.likelihood(&evidence, &[false, true, true, false]);
        assert_near(&[style.expect(&evidence).log_partition, value], &[3.166971, -3.253334], 1e-6);
        assert_near(
            &[by_word[0], by_word[1] + by_word[3], by_word[2]],
            &[-0.214297, 0.182136, 0.901718],
            1e-6,
        );
        assert_near(&by_style, &[0.048426, 0.045641, -1.230850, 0.268165, 0.773271, 0.189415], 1e-6);
    }

    #[test]
    fn the_recursion_agrees_with_enumeration() {
        for case in 0..40 {
            let mut random = seeded(0, "chain", case);
            let mut draw = |count| (0..count).map(|_| random.random_range(-3.0..3.0)).collect::<Vec<f64>>();
            let phi = draw(6);
            let weights = draw(1 + case % 8);
            let bend = |sharpness: f64, a: f64| ((1.0 + (sharpness * a).exp()).ln() - 2f64.ln()) / sharpness;
            let score = |marks: &[bool]| -> f64 {
                let term = |at: usize| {
                    let emission = phi[0] * bend(10.0, weights[at]) + phi[1] * bend(-10.0, weights[at]);
                    let before = usize::from(at > 0 && marks[at - 1]);
                    f64::from(marks[at]) * emission + phi[2 + 2 * before + usize::from(marks[at])]
                };
                (0..marks.len()).map(term).sum()
            };
            let words = 0..weights.len();
            let all: Vec<Vec<_>> = (0..1 << weights.len())
                .map(|bits| words.clone().map(|at| bits >> at & 1 == 1).collect())
                .collect();
            let mass = |keep: &dyn Fn(&[bool]) -> bool| -> f64 {
                all.iter().filter(|marks| keep(marks)).map(|marks| score(marks).exp()).sum()
            };
            let style = Style::from_slice(&phi);
            let partition = mass(&|_| true);
            let evidence: Vec<_> = weights.iter().copied().map(Evidence::new).collect();
            let marked: Vec<_> = words.map(|at| mass(&|marks| marks[at]) / partition).collect();
            assert_near(&style.expect(&evidence).marked, &marked, 1e-9);
            for marks in &all {
                assert_near(
                    &[style.likelihood(&evidence, marks).value],
                    &[score(marks) - partition.ln()],
                    1e-9,
                );
            }
        }
    }

    #[test]
    fn a_long_text_and_huge_scores_stay_finite() {
        let evidence: Vec<_> = [1e3, -1e3, 0.0].repeat(10_000).into_iter().map(Evidence::new).collect();
        for sign in [1.0, -1.0] {
            let style = Style::from_slice(&[1e3, 1e3, -1e3, 1e3, 1e3, -1e3].map(|score| sign * score));
            let likelihood = style.likelihood(&evidence, &vec![false; evidence.len()]);
            assert!(likelihood.value <= 0.0 && likelihood.by_style.iter().all(|part| part.is_finite()));
        }
    }

    #[test]
    fn one_turn_finds_how_marks_follow_even_tiny_word_weights() {
        let evidence: Vec<_> =
            [0.01, -0.01, 0.01, 0.0, -0.01].repeat(20_000).into_iter().map(Evidence::new).collect();
        let marks =
            [[true, false, false, false, false], [false, false, true, true, false]].concat().repeat(10_000);
        let texts = [(evidence, &marks[..])];
        let [rough, best] =
            [Effort::TURN, Effort::FULL].map(|effort| Style::default().fitted(&texts, 1.0, effort).unwrap());
        assert!(
            best.relevant > 20.0 && (rough.relevant / best.relevant - 1.0).abs() < 0.05,
            "{rough:?} {best:?}"
        );
    }

    #[test]
    fn a_style_is_recovered_from_marks_drawn_from_it() {
        let style = Style::from_slice(&[3.0, 1.0, 1.0, -2.0, 0.0, 1.0]);
        let mut random = seeded(0, "marks", 0);
        let all: Vec<_> = (0..16).map(|bits| [0, 1, 2, 3].map(|at| bits >> at & 1 == 1)).collect();
        let mut draw = || {
            let evidence: Vec<_> = (0..4).map(|_| Evidence::new(random.random_range(-1.0..1.0))).collect();
            let mut left: f64 = random.random();
            let marks = all.iter().find(|marks| {
                left -= style.likelihood(&evidence, *marks).value.exp();
                left < 1e-9
            });
            (evidence, &marks.unwrap()[..])
        };
        let texts: Vec<_> = (0..5000).map(|_| draw()).collect();
        assert_near(
            &Style::default().fitted(&texts, 1.0, Effort::FULL).unwrap().to_vec(),
            &style.to_vec(),
            0.25,
        );
    }
}
