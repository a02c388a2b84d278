//! Rows as learning code sees them.

use anyhow::{Context, Result, bail, ensure};
use r2a_formats::{Classes, Label, Row};
use r2a_shared::bundle::Output;
use r2a_shared::text::{MarkCounts, Tokenizer, Tokens};
use rayon::prelude::*;
use serde::Serialize;

use super::progress::Progress;

/// A labelled text of at least one piece.
#[derive(Clone, Debug, Serialize)]
pub struct Document {
    pub ids: Vec<u32>,
    pub answer: Target,
    /// A bit for each piece, if the text has a rationale.
    pub marks: Option<Vec<bool>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Target {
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
        let mut alone = classes.labels.iter().zip(members).filter(|(_, rows)| rows.len() == 1);
        for (label, rows) in alone.by_ref().take(5) {
            let place = &rows[0].place;
            progress
                .note(&format!("warning: {place}: no other row has the label \"{label}\"; is it mistyped?"));
        }
        if let more @ 1.. = alone.count() {
            progress.note(&format!("warning: more labels have only one row each: {more}"));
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
            let tokens = tokenize(row, tokenizer)?;
            ensure!(!tokens.ids.is_empty(), "{}: the text is empty; remove the row", row.place);
            let marks = row.rationales.as_ref().map(|spans| tokens.marks(spans));
            Ok(Document { answer: self.answer(row)?, marks, ids: tokens.ids })
        };
        // Collected first, so that the error reported is always the earliest.
        rows.par_iter().map(document).collect::<Vec<_>>().into_iter().collect()
    }

    fn answer(&self, row: &Row) -> Result<Target> {
        match self {
            Self::Classes(classes) => class_of(row, classes).map(Target::Class),
            Self::Ratings { low, high } => {
                // Halved, so that the range of two huge ratings is still finite.
                let share = (rating(row)? / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                Ok(Target::Rating(share.clamp(0.0, 1.0) as f32))
            }
        }
    }
}

/// The row's pieces. A fault names its place.
pub fn tokenize(row: &Row, tokenizer: &Tokenizer) -> Result<Tokens> {
    tokenizer.tokenize(&row.text).with_context(|| row.place.clone())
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
            Target::Class(class) => Some(class),
            Target::Rating(_) => None,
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
