//! What a network's outputs are measured by: attention targets, label losses and the dev score.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, sigmoid};
use r2a_shared::model::{indices, matrix, values};
use serde::{Deserialize, Serialize};

use super::document::{Document, Target};

/// Each text's piece weights, laid out as attention is: `[texts, tokens]`.
pub fn as_attention(texts: &[impl AsRef<[f32]>], device: &Device) -> Tensor<2> {
    let tokens: usize = texts.iter().map(|text| text.as_ref().len()).sum();
    let mut rows = vec![0.0; texts.len() * tokens];
    let mut start = 0;
    for (row, text) in rows.chunks_exact_mut(tokens).zip(texts.iter().map(AsRef::as_ref)) {
        row[start..][..text.len()].copy_from_slice(text);
        start += text.len();
    }
    matrix(rows, tokens, device)
}

/// Mean cross-entropy for classes, and the mean squared error after a sigmoid for ratings.
pub fn label_loss(logits: Tensor<2>, documents: &[&Document]) -> Tensor<1> {
    let device = logits.device();
    let mut classes = Vec::new();
    let mut ratings = Vec::new();
    for document in documents {
        match document.answer {
            Target::Class(class) => classes.push(class),
            Target::Rating(rating) => ratings.push(rating),
        }
    }
    if ratings.is_empty() {
        class_loss(logits, classes)
    } else {
        (sigmoid(logits) - matrix(ratings, 1, &device)).square().mean()
    }
}

/// Mean cross-entropy.
pub fn class_loss(logits: Tensor<2>, classes: Vec<usize>) -> Tensor<1> {
    let rows = classes.len();
    let device = logits.device();
    -log_softmax(logits, 1).gather(1, indices(classes, &device).reshape([rows, 1])).mean()
}

/// The label loss and accuracy over some documents, built up a batch at a time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    pub loss: f32,
    /// `None` for a regression.
    pub accuracy: Option<f32>,
}

impl Score {
    /// Adds a batch that is `share` of the documents.
    pub fn add(&mut self, logits: Tensor<2>, documents: &[&Document], share: f32) {
        self.loss += share * values(label_loss(logits.clone(), documents))[0];
        if documents[0].class().is_some() {
            let [_, classes] = logits.dims();
            let logits = values(logits);
            let right = logits
                .chunks(classes)
                .zip(documents)
                .filter(|(row, document)| document.class() == Some(highest(row)));
            *self.accuracy.get_or_insert(0.0) += share * right.count() as f32 / documents.len() as f32;
        }
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.accuracy {
            Some(accuracy) => write!(f, "accuracy {:.1}%, loss {:.3}", 100.0 * accuracy, self.loss),
            None => write!(f, "squared error {:.4}", self.loss),
        }
    }
}

/// The index of the highest value.
pub fn highest(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(logits: Vec<f32>, answers: [Target; 2]) -> Score {
        let documents = answers.map(|answer| Document { ids: vec![0], answer, marks: None });
        let mut score = Score::default();
        let columns = logits.len() / 2;
        score.add(matrix(logits, columns, &Device::flex()), &documents.each_ref(), 1.0);
        score
    }

    #[test]
    fn classes_are_scored_by_cross_entropy() {
        let score = score([0.0, 3f32.ln()].repeat(2), [Target::Class(1), Target::Class(0)]);
        assert!((score.loss + (0.75f32.ln() + 0.25f32.ln()) / 2.0).abs() < 1e-6);
        assert_eq!(score.accuracy, Some(0.5));
    }

    #[test]
    fn ratings_are_scored_by_squared_error() {
        let score = score(vec![0.0, 0.0], [Target::Rating(1.0), Target::Rating(0.5)]);
        assert_eq!((score.loss, score.accuracy), (0.125, None));
    }
}
