//! What a user can say about how to read or write a file.

use serde::{Deserialize, Deserializer};

use super::{Format, Indices, Label, Unit};

/// How to read a file. A column is given by its name, the start of its name or its number, and an empty one means "none".
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(default)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ReadOptions {
    /// The file's format [default: known by its name and keys]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "FORMAT", ignore_case = true))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub from: Option<Format>,
    /// The column or key that holds the text: its name, the start of its name, or its number [default: text]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub text_column: Option<String>,
    /// The column or key that holds the id, or '' for none [default: id]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub id_column: Option<String>,
    /// Likewise [default: label]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub label_column: Option<String>,
    /// Likewise [default: rationales]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub rationales_column: Option<String>,
    /// Likewise [default: annotator]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub annotator_column: Option<String>,
    /// Likewise [default: question]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub question_column: Option<String>,
    /// The one question to read. Rows that name another are left out, and rows that name none are taken to answer it
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub question: Option<String>,
    /// Columns that together hold a text's labels: each has a label, or is a label's 0 or 1. With commas between them, or as a range such as 3-7
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAMES"))]
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    #[serde(deserialize_with = "lines")]
    pub code_columns: Vec<String>,
    /// Columns that each hold one annotator's label, under that annotator's name
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAMES"))]
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    #[serde(deserialize_with = "lines")]
    pub coder_columns: Vec<String>,
    /// Columns that each hold the answer to one question, under that question's name
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAMES"))]
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    #[serde(deserialize_with = "lines")]
    pub answer_columns: Vec<String>,
    /// What stands between several labels in a cell, or '' if a text has only one
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    pub label_separator: Option<String>,
    /// Values that stand for no answer, such as -99,NA; or '' if there are none
    #[cfg_attr(feature = "clap", arg(long, allow_hyphen_values = true, value_name = "CODES"))]
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    #[serde(deserialize_with = "lines")]
    pub missing: Vec<String>,
    /// Read only the rows with this value, or with != only those without it
    #[cfg_attr(feature = "clap", arg(long = "where", value_name = "COLUMN=VALUE"))]
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    #[serde(deserialize_with = "lines", rename = "where")]
    pub conditions: Vec<String>,
    /// The line or row of a table's header [default: the first with the text's column]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub header_row: Option<usize>,
    /// How many rows under the header describe the columns, as in a survey's export [default: as many as seem to]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub description_rows: Option<usize>,
    /// Read the quotation marks of a CSV or TSV file as ordinary characters
    #[cfg_attr(feature = "clap", arg(long))]
    pub literal_quotes: bool,
    /// What a highlight that is a plain list of numbers holds [default: the only thing that fits]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "KIND"))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub rationales_as: Option<Indices>,
    /// The workbook's sheet [default: the only one with a text column]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// What the file's offsets count [default: utf16 for doccano, else code-points]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "UNIT"))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub offsets: Option<Unit>,
    /// Trust a span's offsets even where the file quotes other words for it, and leave out a quotation that has no one place in its text
    #[cfg_attr(feature = "clap", arg(long))]
    pub ignore_quotes: bool,
    #[serde(skip)]
    #[cfg_attr(feature = "clap", arg(skip))]
    #[cfg_attr(feature = "openapi", param(ignore))]
    pub(crate) keeps_cells: bool,
    #[serde(skip)]
    #[cfg_attr(feature = "clap", arg(skip))]
    #[cfg_attr(feature = "openapi", param(ignore))]
    pub(crate) expects_loose_quotations: bool,
}

/// A query has each parameter once, so there a list has a line for each entry.
fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(String::deserialize(deserializer)?.split('\n').map(Into::into).collect())
}

impl ReadOptions {
    /// The same, with each row's own cells in its [`record`](crate::Row::record).
    pub fn keeping_cells(&self) -> Self {
        Self { keeps_cells: true, ..self.clone() }
    }

    /// The same for a model's answers, which often misquote. A row whose quotation has no one place keeps its label.
    pub fn for_proposals(&self) -> Self {
        Self { expects_loose_quotations: true, ..self.keeping_cells() }
    }

    /// The same, for a file of texts that goes with a labelled one, and need not have its answers' columns.
    pub fn for_texts(&self) -> Self {
        Self {
            label_column: None,
            rationales_column: None,
            annotator_column: None,
            question_column: None,
            question: None,
            code_columns: Vec::new(),
            coder_columns: Vec::new(),
            answer_columns: Vec::new(),
            ..self.clone()
        }
    }

    pub fn text_column(&self) -> &str {
        self.text_column.as_deref().unwrap_or("text")
    }

    pub fn id_column(&self) -> &str {
        self.id_column.as_deref().unwrap_or("id")
    }

    pub fn label_column(&self) -> &str {
        self.label_column.as_deref().unwrap_or("label")
    }

    pub fn rationales_column(&self) -> &str {
        self.rationales_column.as_deref().unwrap_or("rationales")
    }

    pub fn annotator_column(&self) -> &str {
        self.annotator_column.as_deref().unwrap_or("annotator")
    }

    pub fn question_column(&self) -> &str {
        self.question_column.as_deref().unwrap_or("question")
    }

    /// The columns of coding that is spread over several.
    pub(crate) fn wide_columns(&self) -> impl Iterator<Item = &str> {
        [&self.code_columns, &self.coder_columns, &self.answer_columns]
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Whether the user has said where the labels are.
    pub(crate) fn names_labels(&self) -> bool {
        self.label_column.is_some() || self.wide_columns().next().is_some()
    }

    /// Whether the user has named this as a missing value.
    pub(crate) fn is_missing(&self, value: &str) -> bool {
        let mut codes = self.missing.iter().flat_map(|codes| codes.split(',').chain([&codes[..]]));
        codes.any(|code| !code.is_empty() && Label::key_of(code) == Label::key_of(value))
    }

    /// The columns that the user has named, and that must therefore be there.
    pub fn named_columns(&self) -> impl Iterator<Item = &str> {
        [
            &self.id_column,
            &self.label_column,
            &self.rationales_column,
            &self.annotator_column,
            &self.question_column,
        ]
        .into_iter()
        .filter_map(|name| name.as_deref().filter(|name| !name.is_empty()))
    }
}

/// How to write a file.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct WriteOptions {
    /// The format to write [default: jsonl, or the one that --out's name stands for]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "FORMAT", ignore_case = true))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub to: Option<Format>,
    /// What the written offsets count [default: utf16 for doccano, else code-points]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "UNIT"))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub to_offsets: Option<Unit>,
}
