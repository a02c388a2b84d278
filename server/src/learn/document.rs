//! Rows as learning code sees them, and the losses on their labels.

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, sigmoid};
use r2a_shared::bundle::Output;
use r2a_shared::model::{indices, matrix, values};
use r2a_shared::text::{MarkCounts, Tokenizer};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use crate::data::{Classes, Label, Row};

/// A labelled text of at least one piece.
#[derive(Clone, Debug, Serialize)]
pub struct Document {
    pub ids: Vec<u32>,
    pub answer: Answer,
    /// A bit for each piece, if the text has a rationale.
    pub marks: Option<Vec<bool>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Answer {
    Class(usize),
    /// From 0 to 1.
    Rating(f32),
}

/// How a task's labels become answers.
pub enum Labelling {
    Classes(Classes),
    Ratings { low: f64, high: f64 },
}

impl Labelling {
    pub fn classes(train: &[Row], progress: &dyn Progress) -> Result<Classes> {
        let classes = Classes::of(train.iter().map(Row::required_label).collect::<Result<Vec<_>>>()?);
        if let [only] = &classes.labels[..] {
            bail!(
                "{}: every row has the label \"{only}\", and learning needs at least two classes",
                train[0].place.file.display()
            );
        }
        let mut members = vec![Vec::new(); classes.labels.len()];
        for row in train {
            members[classes.index(row.required_label()?).expect("the classes are these rows'")].push(row);
        }
        for (label, rows) in classes.labels.iter().zip(members) {
            if let [row] = rows[..] {
                progress.note(&format!(
                    "warning: {}: no other row has the label \"{label}\"; is it mistyped?",
                    row.place
                ));
            }
        }
        Ok(classes)
    }

    /// Ratings within 0 to 1 stay as they are. Others are scaled from their range in training.
    pub fn ratings(train: &[Row]) -> Result<Self> {
        let ratings = train.iter().map(rating).collect::<Result<Vec<_>>>()?;
        let low = ratings.iter().copied().fold(f64::MAX, f64::min);
        let high = ratings.iter().copied().fold(f64::MIN, f64::max);
        ensure!(
            low < high,
            "{}: every row has the rating {low}, so there is nothing to learn",
            train[0].place.file.display()
        );
        Ok(if low >= 0.0 && high <= 1.0 {
            Self::Ratings { low: 0.0, high: 1.0 }
        } else {
            Self::Ratings { low, high }
        })
    }

    pub fn output(&self) -> Output {
        match *self {
            Self::Classes(ref classes) => Output::Classes(classes.names()),
            Self::Ratings { low, high } => Output::Rating { low, high },
        }
    }

    pub fn documents(&self, rows: &[Row], tokenizer: &Tokenizer) -> Result<Vec<Document>> {
        let document = |row: &Row| {
            let tokens = row.tokenize(tokenizer)?;
            ensure!(!tokens.ids.is_empty(), "{}: the text is empty; remove the row", row.place);
            let marks = row.rationales.as_ref().map(|spans| tokens.marks(spans));
            Ok(Document { answer: self.answer(row)?, marks, ids: tokens.ids })
        };
        // Collected first, so that the error reported is always the earliest.
        rows.par_iter().map(document).collect::<Vec<_>>().into_iter().collect()
    }

    fn answer(&self, row: &Row) -> Result<Answer> {
        match self {
            Self::Classes(classes) => class_of(row, classes).map(Answer::Class),
            Self::Ratings { low, high } => {
                // Halved, so that the range of two huge ratings is still finite.
                let share = (rating(row)? / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                Ok(Answer::Rating(share.clamp(0.0, 1.0) as f32))
            }
        }
    }
}

pub fn class_of(row: &Row, classes: &Classes) -> Result<usize> {
    let label = row.required_label()?;
    classes.index(label).with_context(|| {
        format!(
            "{}: the label \"{label}\" is not in the training file, which has {:?}",
            row.place,
            classes.names()
        )
    })
}

fn rating(row: &Row) -> Result<f64> {
    let label: &Label = row.required_label()?;
    label
        .rating()
        .with_context(|| format!("{}: the task is a regression, and \"{label}\" is not a number", row.place))
}

impl Document {
    /// The rationale as attention, up to scale: uniform if nothing is marked.
    pub fn rationale_weights(&self) -> Vec<f32> {
        match &self.marks {
            Some(marks) if marks.contains(&true) => marks.iter().map(|&mark| f32::from(mark)).collect(),
            _ => vec![1.0; self.ids.len()],
        }
    }

    pub fn marks_or_none(&self) -> Vec<bool> {
        self.marks.clone().unwrap_or_else(|| vec![false; self.ids.len()])
    }

    pub fn class(&self) -> Option<usize> {
        match self.answer {
            Answer::Class(class) => Some(class),
            Answer::Rating(_) => None,
        }
    }
}

pub fn count_marks<'a>(
    documents: impl IntoIterator<Item = &'a Document>,
    tokenizer: &Tokenizer,
) -> MarkCounts {
    let mut counts = MarkCounts::new(tokenizer.unknown());
    for document in documents {
        if let Some(marks) = &document.marks {
            counts.add(&document.ids, marks);
        }
    }
    counts
}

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
    let (mut classes, mut ratings) = (Vec::new(), Vec::new());
    for document in documents {
        match document.answer {
            Answer::Class(class) => classes.push(class),
            Answer::Rating(rating) => ratings.push(rating),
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
    let (rows, device) = (classes.len(), logits.device());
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

    fn score(logits: Vec<f32>, answers: [Answer; 2]) -> Score {
        let documents = answers.map(|answer| Document { ids: vec![0], answer, marks: None });
        let mut score = Score::default();
        let columns = logits.len() / 2;
        score.add(matrix(logits, columns, &Device::flex()), &documents.each_ref(), 1.0);
        score
    }

    #[test]
    fn classes_are_scored_by_cross_entropy() {
        let score = score([0.0, 3f32.ln()].repeat(2), [Answer::Class(1), Answer::Class(0)]);
        assert!((score.loss + (0.75f32.ln() + 0.25f32.ln()) / 2.0).abs() < 1e-6);
        assert_eq!(score.accuracy, Some(0.5));
    }

    #[test]
    fn ratings_are_scored_by_squared_error() {
        let score = score(vec![0.0, 0.0], [Answer::Rating(1.0), Answer::Rating(0.5)]);
        assert_eq!((score.loss, score.accuracy), (0.125, None));
    }
}
