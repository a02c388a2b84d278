//! An owner's own rows and columns, with the answers beside them.

pub mod grid;
pub mod json_lines;
mod row;
mod spool;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use grid::Grid;
pub use row::{Outline, Proposed, RowFile, SheetRow, Tally, Votes};
pub use spool::{Order, Spool};

use super::record::ORIGINAL;
use super::{Cell, Cells, Format, Label, fold};

/// What follows the question's name in the name of each of its columns.
const ENDINGS: [&str; 4] = ["", "_source", "_confidence", "_evidence"];

/// Who gave an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AnswerSource {
    People,
    Model,
    /// Another model, whose labels were imported.
    Proposal,
    /// As many people gave one label as another, and no classifier chose between them.
    Tie,
    /// The classifier is less sure than the owner asks for, so the text is left for people.
    Unsure,
    /// The answer to an earlier question rules this one out.
    NotApplicable,
}

/// What a sheet says of a row, for one question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub label: Option<Label>,
    /// In its place, for an any-of question.
    pub labels: Option<Vec<String>>,
    pub source: Option<AnswerSource>,
    pub confidence: Option<f32>,
    /// Passages of the text, in its order.
    pub evidence: Vec<String>,
}

impl Answer {
    fn into_cells(self) -> [Option<Cell>; ENDINGS.len()] {
        [
            self.labels
                .map(Cell::Quotes)
                .or(self.label.and_then(|label| grid::cell_of(serde_json::json!(label)))),
            self.source.map(|source| Cell::Text(source.to_string())),
            self.confidence.map(|share| Cell::Number((f64::from(share) * 1e4).round() / 1e4)),
            (!self.evidence.is_empty()).then_some(Cell::Quotes(self.evidence)),
        ]
    }
}

/// Rows wait in a temporary file until their columns are known, so memory does not grow with them.
pub struct Sheet {
    grid: Grid,
    /// The names of the columns that follow the owner's.
    answers: Vec<String>,
}

impl Sheet {
    /// The names of a question's columns: its answer, source, confidence and evidence.
    pub fn columns_of(question: &str) -> [String; ENDINGS.len()] {
        ENDINGS.map(|ending| format!("{question}{ending}"))
    }

    /// The questions that have all their columns among these.
    pub fn questions_in(columns: &[String]) -> impl Iterator<Item = &String> {
        let all: HashSet<_> = columns.iter().collect();
        columns.iter().filter(move |name| Self::columns_of(name).iter().all(|column| all.contains(column)))
    }

    /// Its temporary files go in `scratch`.
    pub fn new(questions: &[String], order: Order, scratch: &Path) -> Result<Self> {
        Ok(Self { grid: Grid::new(order, scratch)?, answers: answer_columns(questions) })
    }

    /// There is an answer for each question.
    pub fn add(&mut self, cells: Cells, answers: Vec<Answer>) -> Result<()> {
        let confidence = answers.iter().filter_map(|answer| answer.confidence).reduce(f32::min);
        self.add_row(cells, answers, confidence)
    }

    /// A row that says what the columns are. It stays at the top in any order.
    pub fn add_description(&mut self, cells: Cells) -> Result<()> {
        self.add_row(cells, Vec::new(), Some(f32::NEG_INFINITY))
    }

    fn add_row(&mut self, cells: Cells, answers: Vec<Answer>, confidence: Option<f32>) -> Result<()> {
        // The answers come first here, since later rows may bring more of the owner's columns.
        let answers = answers.into_iter().flat_map(Answer::into_cells).enumerate();
        let own = cells.into_iter().map(|(column, cell)| (self.answers.len() + column, cell));
        let cells = answers.filter_map(|(column, cell)| Some((column, cell?))).chain(own).collect();
        self.grid.add(&cells, confidence)
    }

    /// `names` are those of the owner's columns. One that an answer's column has gains `_original`.
    pub fn write(self, names: &[String], format: Format, out: impl Write + Send) -> Result<()> {
        let write = format.sheet_writer()?;
        let own = own_names(names, &self.answers).into_iter().zip(self.answers.len()..);
        let own = own.map(|(name, column)| (column, name));
        let own = own.filter(|(column, name)| !name.is_empty() || self.grid.has_values(*column));
        let columns = own.chain(self.answers.into_iter().enumerate()).collect();
        self.grid.write(columns, write, out)
    }

    /// Those of an `earlier` sheet's columns that a new one, with these of the owner's, would not have.
    pub fn would_lose(earlier: &[String], names: &[String], questions: &[String]) -> Vec<String> {
        let answers = answer_columns(questions);
        let new = [own_names(names, &answers), answers].concat();
        let new: HashSet<_> = new.iter().chain(&grid::distinct_names(&new)).map(|name| fold(name)).collect();
        earlier.iter().filter(|name| !new.contains(&fold(name))).cloned().collect()
    }
}

fn answer_columns(questions: &[String]) -> Vec<String> {
    questions.iter().flat_map(|question| Sheet::columns_of(question)).collect()
}

fn own_names(names: &[String], answers: &[String]) -> Vec<String> {
    let answers: HashSet<_> = answers.iter().map(|name| fold(name)).collect();
    let mut taken = names.iter().map(|name| fold(name)).chain(answers.clone()).collect();
    let own = |name: &String| match answers.contains(&fold(name)) {
        true => grid::free_name(&format!("{}{ORIGINAL}", name.trim()), &mut taken),
        false => name.clone(),
    };
    names.iter().map(own).collect()
}
