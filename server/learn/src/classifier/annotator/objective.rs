//! The joint model's loss: the labels' and the rationales' negative log-likelihoods, and the priors.
//!
//! Word weights are `[words, classes]`, and each row sums to zero. With two classes a row is
//! `(-theta, theta)`, which makes this the paper's model exactly.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use rayon::prelude::*;

use super::chain::{Evidence, Style};
use super::minimize::{Effort, Slope, minimize};
use crate::classifier::Example;
use crate::classifier::calibration::log_softmax;
use crate::classifier::linear::Features;

const MAX_ROUNDS: usize = 10;
/// A round that gains fewer nats than this for each text is the last.
const MIN_GAIN: f64 = 1e-3;

pub struct Corpus {
    classes: usize,
    words: usize,
    /// Each text's distinct words, once for each label that it was given.
    labelled: Vec<(Vec<u32>, usize)>,
    /// By annotator.
    annotations: Vec<Vec<Annotation>>,
}

struct Annotation {
    /// Where each word's weight for the label is. An unknown word has none.
    cells: Vec<Option<u32>>,
    marks: Vec<bool>,
}

pub struct Objective<'a> {
    pub corpus: &'a Corpus,
    pub variance: f64,
    pub rationale_weight: f64,
}

impl Corpus {
    pub fn new(train: &[&Example], features: &Features, classes: usize) -> Self {
        let mut seen = HashSet::new();
        let mut labelled = Vec::new();
        let mut annotations = BTreeMap::<_, Vec<_>>::new();
        for example in train {
            let Example { text, class, annotator, key, .. } = example;
            if seen.insert((key, class)) {
                labelled.push((features.bag(&text.terms).vector().map(|(word, _)| word).collect(), *class));
            }
            if let Some(marks) = example.word_marks() {
                let cells =
                    text.terms.iter().map(|term| Some(features.id(term)? * classes as u32 + *class as u32));
                annotations.entry(annotator).or_default().push(Annotation { cells: cells.collect(), marks });
            }
        }
        Self { classes, words: features.count(), labelled, annotations: annotations.into_values().collect() }
    }

    fn centre(&self, weights: &mut [f64]) {
        for row in weights.chunks_exact_mut(self.classes) {
            let mean = row.iter().sum::<f64>() / self.classes as f64;
            row.iter_mut().for_each(|weight| *weight -= mean);
        }
    }
}

impl Annotation {
    fn evidence(&self, table: &[Evidence]) -> Vec<Evidence> {
        let unknown = Evidence::new(0.0);
        self.cells.iter().map(|cell| cell.map_or(unknown, |cell| table[cell as usize])).collect()
    }
}

impl Objective<'_> {
    /// The word weights. It fits them to the labels, then takes turns with the styles.
    pub fn optimum(&self) -> Result<Vec<f64>> {
        let Corpus { classes, words, labelled, annotations } = self.corpus;
        let (mut weights, _) = self.descend(&vec![0.0; words * classes], &[], Effort::FULL)?;
        let mut styles = vec![Style::default(); annotations.len()];
        let mut loss = f64::INFINITY;
        for _ in 0..if self.rationale_weight > 0.0 { MAX_ROUNDS } else { 0 } {
            let table = evidence_table(&weights);
            for (style, texts) in styles.iter_mut().zip(annotations) {
                let texts: Vec<_> =
                    texts.iter().map(|text| (text.evidence(&table), &text.marks[..])).collect();
                *style = style.fitted(&texts, self.rationale_weight, Effort::TURN)?;
            }
            let before = loss;
            (weights, loss) = self.descend(&weights, &styles, Effort::TURN)?;
            if before - loss < MIN_GAIN * labelled.len() as f64 {
                break;
            }
        }
        Ok(weights)
    }

    /// The best word weights for these styles.
    fn descend(&self, start: &[f64], styles: &[Style], effort: Effort) -> Result<(Vec<f64>, f64)> {
        let Corpus { classes, words, labelled, annotations } = self.corpus;
        let mut curvature = vec![0.5 / self.variance; *words];
        labelled.iter().flat_map(|(words, _)| words).for_each(|&word| curvature[word as usize] += 0.05);
        for (style, texts) in styles.iter().zip(annotations) {
            let each = 0.05 * self.rationale_weight * (style.relevant.powi(2) + style.anti.powi(2));
            let cells = texts.iter().flat_map(|text| &text.cells).flatten();
            cells.for_each(|&cell| curvature[cell as usize / classes] += each);
        }
        let curvature = curvature.into_iter().flat_map(|curvature| std::iter::repeat_n(curvature, *classes));
        minimize(start, curvature, effort, |weights| self.slope(weights, styles))
    }

    /// The loss and its gradient by the word weights. Without `styles` it is the labels' alone.
    fn slope(&self, weights: &[f64], styles: &[Style]) -> Slope {
        let classes = self.corpus.classes;
        let mut loss = weights.iter().map(|weight| weight * weight).sum::<f64>() / (4.0 * self.variance);
        let mut gradient: Vec<_> = weights.iter().map(|weight| weight / (2.0 * self.variance)).collect();
        for (words, class) in &self.corpus.labelled {
            let rows = || words.iter().map(|&word| word as usize * classes);
            let logs =
                log_softmax((0..classes).map(|class| rows().map(|row| weights[row + class]).sum()).collect());
            loss -= logs[*class];
            for (other, log) in logs.into_iter().enumerate() {
                let excess = log.exp() - f64::from(other == *class);
                rows().for_each(|row| gradient[row + other] += excess);
            }
        }
        let table = if styles.is_empty() { Vec::new() } else { evidence_table(weights) };
        for (style, texts) in styles.iter().zip(&self.corpus.annotations) {
            loss += style.penalty();
            // Summed in order, so that the result is the same with any number of threads.
            let parts: Vec<_> =
                texts.par_iter().map(|text| style.likelihood(&text.evidence(&table), &text.marks)).collect();
            for (text, part) in texts.iter().zip(parts) {
                loss -= self.rationale_weight * part.value;
                for (cell, by_word) in text.cells.iter().zip(part.by_word) {
                    cell.inspect(|&cell| gradient[cell as usize] -= self.rationale_weight * by_word);
                }
            }
        }
        // So every step keeps the rows' sums at zero.
        self.corpus.centre(&mut gradient);
        (loss, gradient)
    }
}

fn evidence_table(weights: &[f64]) -> Vec<Evidence> {
    weights.par_iter().copied().map(Evidence::new).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classifier::linear::Weighting;

    const STYLE: Style = Style { relevant: 2.0, anti: 1.0, transitions: [[0.5, -1.0], [-0.5, 0.3]] };

    fn corpus(train: &[Example], classes: usize) -> Corpus {
        let texts: Vec<_> = train.iter().map(|example| &example.text.terms[..]).collect();
        let features = Features::fit(&texts, Weighting::Presence { min_count: 1 });
        Corpus::new(&train.iter().collect::<Vec<_>>(), &features, classes)
    }

    #[test]
    fn with_two_classes_it_is_the_papers_objective() {
        let corpus = corpus(&[Example::marked_up("a [b c] b", 1)], 2);
        let theta = [-0.2, 0.3, 0.05];
        let objective = Objective { corpus: &corpus, variance: 0.5, rationale_weight: 0.1 };
        let (loss, gradient) = objective.slope(theta.map(|theta| [-theta, theta]).as_flattened(), &[STYLE]);
        let right = 1.0 / (1.0 + (-2.0 * 0.15f64).exp());
        assert!((loss - (-right.ln() + 0.3253334 + 0.1325 + 3.295)).abs() < 1e-6, "{loss}");
        for ((row, theta), by_rationale) in gradient.chunks(2).zip(theta).zip([-0.214297, 0.182136, 0.901718])
        {
            let expected = -2.0 * (1.0 - right) - 0.1 * by_rationale + theta / 0.5;
            assert!((row[1] - row[0] - expected).abs() < 1e-6, "{gradient:?}");
        }
    }

    #[test]
    fn with_three_classes_and_two_annotators_the_gradient_is_the_losss() {
        let mut train = [("[a] b", 0), ("a [b]", 0), ("b [c c] a", 1), ("[d]", 2)]
            .map(|(text, class)| Example::marked_up(text, class));
        train[1].annotator = "other".into();
        let corpus = corpus(&train, 3);
        assert_eq!((corpus.labelled.len(), corpus.annotations.len()), (3, 2));
        let objective = Objective { corpus: &corpus, variance: 2.0, rationale_weight: 0.3 };
        let slope = |mut weights: Vec<f64>| {
            corpus.centre(&mut weights);
            objective.slope(&weights, &[STYLE, Style { relevant: -1.0, ..STYLE }])
        };
        let weights: Vec<_> = (0..12).map(|cell| f64::from(cell).sin() / 3.0).collect();
        let (loss, gradient) = slope(weights.clone());
        for (cell, expected) in gradient.into_iter().enumerate() {
            let mut moved = weights.clone();
            moved[cell] += 1e-7;
            assert!(((slope(moved).0 - loss) / 1e-7 - expected).abs() < 1e-4, "cell {cell}");
        }
    }
}
