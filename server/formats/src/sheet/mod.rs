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

use anyhow::{Context, Result};
use grid::Grid;
pub use row::{Outline, RowFile, SheetRow, Votes};
pub use spool::{Order, Spool};

use super::{Cell, Cells, Format, Label, fold};

/// The name of a project's or a classifier's one question.
const QUESTION: &str = "label";
/// What follows the question's name in the name of each of its columns.
const ENDINGS: [&str; 4] = ["", "_source", "_confidence", "_evidence"];

/// Who gave an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AnswerSource {
    People,
    Model,
    /// As many people gave one label as another, and no classifier chose between them.
    Tie,
}

/// What a sheet says of a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub label: Option<Label>,
    pub source: Option<AnswerSource>,
    pub confidence: Option<f32>,
    /// Passages of the text, in its order.
    pub evidence: Vec<String>,
}

impl Answer {
    fn into_cells(self) -> [Option<Cell>; ENDINGS.len()] {
        [
            self.label.and_then(|label| grid::cell_of(serde_json::json!(label))),
            self.source.map(|source| Cell::Text(source.to_string())),
            self.confidence.map(|share| Cell::Number((f64::from(share) * 1e4).round() / 1e4)),
            (!self.evidence.is_empty()).then_some(Cell::Quotes(self.evidence)),
        ]
    }
}

/// Rows wait in a temporary file until their columns are known, so memory does not grow with them.
pub struct Sheet(Grid);

impl Sheet {
    /// The names of the columns that follow the owner's.
    pub fn answer_columns() -> [String; ENDINGS.len()] {
        ENDINGS.map(|ending| format!("{QUESTION}{ending}"))
    }

    /// Its temporary files go in `scratch`.
    pub fn new(order: Order, scratch: &Path) -> Result<Self> {
        Grid::new(order, scratch).map(Self)
    }

    pub fn add(&mut self, cells: Cells, answer: Answer) -> Result<()> {
        let confidence = answer.confidence;
        // The answer comes first here, since later rows may bring more of the owner's columns.
        let answer = answer.into_cells().into_iter().enumerate();
        let own = cells.into_iter().map(|(column, cell)| (ENDINGS.len() + column, cell));
        self.0
            .add(&answer.filter_map(|(column, cell)| Some((column, cell?))).chain(own).collect(), confidence)
    }

    /// `names` are those of the owner's columns. One that an answer's column has gains `_original`.
    pub fn write(self, names: &[String], format: Format, out: impl Write + Send) -> Result<()> {
        let write =
            format.definition().sheet.with_context(|| format!("a sheet cannot be written as {format}"))?;
        let own = own_names(names).into_iter().zip(ENDINGS.len()..).map(|(name, column)| (column, name));
        let own = own.filter(|(column, name)| !name.is_empty() || self.0.has_values(*column));
        let columns = own.chain(Self::answer_columns().into_iter().enumerate()).collect();
        self.0.write(columns, write, out)
    }

    /// Those of an `earlier` sheet's columns that a new one, with these of the owner's, would not have.
    pub fn would_lose(earlier: &[String], names: &[String]) -> Vec<String> {
        let new = [own_names(names), Self::answer_columns().into()].concat();
        let new: HashSet<_> = new.iter().chain(&grid::distinct_names(&new)).map(|name| fold(name)).collect();
        earlier.iter().filter(|name| !new.contains(&fold(name))).cloned().collect()
    }
}

fn own_names(names: &[String]) -> Vec<String> {
    let answers = Sheet::answer_columns();
    let mut taken: HashSet<_> = names.iter().map(|name| fold(name)).collect();
    let own = |name: &String| match answers.contains(&fold(name)) {
        true => grid::free_name(&format!("{}_original", name.trim()), &mut taken),
        false => name.clone(),
    };
    names.iter().map(own).collect()
}
