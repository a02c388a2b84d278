//! Kernel ridge regression of each label against the rest, by conjugate gradients.

use r2a_shared::model::values;

use super::kernel::Kernel;
use super::reading::Reading;
use super::space::Space;
use crate::algebra::{conjugate_gradients, on_cpu};

const PENALTY: f32 = 0.5;
/// Added to every likeness, which gives the regression an intercept.
const CONSTANT: f32 = 1.0;

/// A text or a phrase to learn from.
pub struct Row<'a> {
    pub reading: &'a Reading,
    pub labels: &'a [usize],
    /// Whether it counts towards the sizes of the classes, as a highlight does not.
    pub is_counted: bool,
}

pub struct Ridge {
    labels: usize,
    kernel: Kernel,
    /// `[labels, rows]`.
    coefficients: Vec<f32>,
}

/// `[labels, rows]`. Every class weighs the same; of an any-of question, the two sides of each label do.
fn balanced_weights(rows: &[Row], labels: usize, is_any_of: bool) -> Vec<f32> {
    let counted: Vec<_> = rows.iter().filter(|row| row.is_counted).collect();
    let all = counted.len() as f32;
    let mut sizes = vec![0.0f32; labels];
    counted.iter().flat_map(|row| row.labels).for_each(|&label| sizes[label] += 1.0);
    let classes = sizes.iter().filter(|&&size| size > 0.0).count() as f32;
    let weight = |label: usize, row: &Row| match (is_any_of, row.labels.contains(&label)) {
        (true, true) => all / (2.0 * sizes[label]).max(1.0),
        (true, false) => all / (2.0 * (all - sizes[label])).max(1.0),
        (false, _) => all / (classes * sizes[row.labels[0]]).max(1.0),
    };
    (0..labels).flat_map(|label| rows.iter().map(move |row| weight(label, row))).collect()
}

impl Ridge {
    pub fn fit(space: &Space, rows: &[Row], labels: usize, is_any_of: bool) -> Self {
        let readings: Vec<_> = rows.iter().map(|row| row.reading).collect();
        let kernel = Kernel::new(space, &readings);
        if rows.is_empty() {
            return Self { labels, kernel, coefficients: Vec::new() };
        }
        let gram = on_cpu(kernel.likeness(space, &readings), rows.len()) + CONSTANT;
        let roots: Vec<_> = balanced_weights(rows, labels, is_any_of).into_iter().map(f32::sqrt).collect();
        let scaled =
            |all: &[f32]| all.iter().zip(&roots).map(|(value, root)| value * root).collect::<Vec<_>>();
        let targets =
            (0..labels).flat_map(|label| rows.iter().map(move |row| f32::from(row.labels.contains(&label))));
        let product =
            |directions: &[f32]| scaled(&values(on_cpu(scaled(directions), rows.len()).matmul(gram.clone())));
        let solution =
            conjugate_gradients(scaled(&targets.collect::<Vec<_>>()), rows.len(), PENALTY, product);
        Self { labels, kernel, coefficients: scaled(&solution) }
    }

    /// For each text, a score for each label, which aims at 1 if it applies and at 0 if not.
    pub fn scores(&self, space: &Space, texts: &[&Reading]) -> Vec<Vec<f32>> {
        let rows = self.coefficients.len() / self.labels;
        if rows == 0 {
            return vec![vec![0.0; self.labels]; texts.len()];
        }
        let coefficients = on_cpu(self.coefficients.clone(), rows).transpose();
        self.kernel.map(space, texts, |likeness| {
            let scores = values((on_cpu(likeness, rows) + CONSTANT).matmul(coefficients.clone()));
            scores.chunks(self.labels).map(Into::into).collect()
        })
    }
}
