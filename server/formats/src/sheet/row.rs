//! A sheet's rows before they have their answers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, BufWriter, IntoInnerError, Read, Seek, Write};

use anyhow::Result;
use r2a_shared::text::{Span, joined};
use serde::{Deserialize, Serialize};

use crate::Cells;
use crate::offsets::quotes;

/// One of an owner's rows, with what people have said of its text.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SheetRow {
    /// Its item's id, in a project.
    pub id: Option<String>,
    pub text: String,
    pub cells: Cells,
    /// By question, or empty if nobody has answered any.
    pub tallies: Vec<Tally>,
    /// By question, or empty if no other model has labelled it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Option<Proposed>>,
    /// Whether it says what the columns are, and so is not counted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_description: bool,
}

/// The answers to one question that the owner's rulings allow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// How many people answered it.
    pub people: usize,
    pub votes: Vec<Votes>,
}

/// Another model's answer to one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposed {
    /// As if it were one person's.
    pub tally: Tally,
    pub confidence: Option<f32>,
}

/// The people who gave one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Votes {
    pub label: String,
    pub count: usize,
    /// What any of them highlighted, in order. Those that overlap are one.
    pub highlights: Vec<Span>,
}

impl Votes {
    /// From each person's label and highlights.
    pub fn count(answers: impl IntoIterator<Item = (String, Vec<Span>)>) -> Vec<Self> {
        let mut by_label = BTreeMap::<_, (usize, Vec<Span>)>::new();
        for (label, highlights) in answers {
            let (count, all) = by_label.entry(label).or_default();
            *count += 1;
            all.extend(highlights);
        }
        by_label
            .into_iter()
            .map(|(label, (count, all))| Self { label, count, highlights: joined(all) })
            .collect()
    }

    /// The words that they highlighted.
    pub fn evidence(&self, text: &str) -> Vec<String> {
        let passages = quotes(text, &self.highlights).into_iter().map(str::trim);
        passages.filter(|passage| !passage.is_empty()).map(Into::into).collect()
    }
}

/// What is known of the rows once they have all been read.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The names of the owner's columns.
    pub columns: Vec<String>,
    pub rows: usize,
    /// By question, how many of them people have answered.
    pub annotated: Vec<usize>,
}

/// Rows wait here, since a classifier may take hours over them and nothing else should.
pub struct RowFile(BufWriter<Box<dyn AnyFile>>);

/// A file with a name, or a temporary one.
trait AnyFile: Read + Write + Seek + Send + Sync {}

impl<F: Read + Write + Seek + Send + Sync> AnyFile for F {}

impl RowFile {
    pub fn new(file: impl Read + Write + Seek + Send + Sync + 'static) -> Self {
        Self(BufWriter::new(Box::new(file)))
    }

    pub fn add(&mut self, row: &SheetRow) -> Result<()> {
        serde_json::to_writer(&mut self.0, row)?;
        Ok(self.0.write_all(b"\n")?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }

    /// Reads the file from its start.
    pub fn into_rows(self) -> Result<impl Iterator<Item = Result<SheetRow>>> {
        let mut file = self.0.into_inner().map_err(IntoInnerError::into_error)?;
        file.rewind()?;
        Ok(BufReader::new(file).split(b'\n').map(|line| Ok(serde_json::from_slice(&line?)?)))
    }
}
