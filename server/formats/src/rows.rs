//! A row of data, whichever format it came in.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use r2a_shared::api::QuestionKind;
use r2a_shared::text::Span;
use serde::Serialize;
use serde_json::Value;

use super::{Label, Place, Record};

/// It serialises as what learning reads of it, for fingerprints.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    #[serde(skip)]
    pub place: Place,
    /// As given. [`stream_rows`](super::stream_rows) numbers those that have none.
    #[serde(skip)]
    pub id: Value,
    pub text: String,
    /// The one that it answers. With no label, it then says that none applies.
    #[serde(skip)]
    pub question: Option<String>,
    #[serde(skip)]
    pub question_kind: Option<QuestionKind>,
    pub label: Option<Label>,
    /// `None` if nobody has annotated the row; empty if somebody marked nothing.
    pub rationales: Option<Vec<Span>>,
    pub annotator: Option<String>,
    /// Where the file gives it: a weight for each of the file's own tokens, in order.
    pub oracle_attention: Option<Vec<(Span, f32)>>,
    #[serde(skip)]
    pub details: Details,
    /// Its cells, if the options keep them and its format has columns. Of one entry's rows, the first has them.
    #[serde(skip)]
    pub record: Option<Record>,
    /// Which of its file's rows it is, from 1, counting those that are empty or left out. 0 if its format has no such count.
    #[serde(skip)]
    pub number: usize,
    /// How many empty rows stand between it and the one before.
    #[serde(skip)]
    pub empty_rows_above: usize,
    /// Whether it says what the columns are. Only a reader that keeps cells gives such a row, and it has no text.
    #[serde(skip)]
    pub is_description: bool,
}

/// What a study knows of a row. Of this, only the rulings bear on learning.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Details {
    pub seconds: Option<f64>,
    /// Seconds since 1970, UTC.
    pub submitted: Option<u64>,
    pub attention: Option<String>,
    pub model: Option<String>,
    /// Whether it came after its lease had run out and its place had gone to someone else.
    pub late: Option<bool>,
    /// Whether the owner leaves this annotator out of training.
    pub excluded: Option<bool>,
    pub settled_label: Option<Labels>,
    /// Whether that was given in sight of a machine's answer, so that no figure may read it.
    pub settled_in_review: Option<bool>,
    pub gold_label: Option<Labels>,
    pub skip_reason: Option<String>,
    /// The annotator's remark.
    #[serde(rename = "annotator_note")]
    pub note: Option<String>,
    /// Feedback for a practice item.
    pub explanation: Option<String>,
}

/// A question's right or settled answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Labels {
    One(String),
    /// For an any-of question.
    Many(Vec<String>),
}

impl Labels {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(label) => std::slice::from_ref(label),
            Self::Many(labels) => labels,
        }
    }
}

/// How much of a row a command uses. The rest is not checked, and comes back as `None`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Text,
    Highlights,
    Labels,
}

impl Row {
    pub fn new(place: &Place, text: String) -> Self {
        Self {
            place: place.clone(),
            id: Value::Null,
            text,
            question: None,
            question_kind: None,
            label: None,
            rationales: None,
            annotator: None,
            oracle_attention: None,
            details: Details::default(),
            record: None,
            number: 0,
            empty_rows_above: 0,
            is_description: false,
        }
    }

    /// A row that a program makes, and that no file holds.
    pub fn labelled(text: &str, label: &str, rationales: &[Span]) -> Self {
        let place = Place::line(Path::new("rows").into(), 0);
        Self {
            label: Some(Label::Text(label.into())),
            rationales: Some(rationales.into()),
            ..Self::new(&place, text.into())
        }
    }

    /// The id as text, in which 7 and "7" are one.
    pub fn id_text(&self) -> Option<String> {
        match &self.id {
            Value::Null => None,
            Value::String(id) => Some(id.trim().to_owned()).filter(|id| !id.is_empty()),
            Value::Number(number) => Some(Label::Number(number.clone()).to_string()),
            other => Some(other.to_string()),
        }
    }

    /// Whether it says that its question is any-of.
    pub fn is_any_of(&self) -> bool {
        self.question_kind == Some(QuestionKind::Many)
    }

    pub fn required_label(&self) -> Result<&Label> {
        self.label
            .as_ref()
            .with_context(|| format!("{}: the row has no \"label\", or an empty one", self.place))
    }

    /// The same for two copies of a text that differ in letter case or spacing.
    pub fn text_key(&self) -> String {
        Self::key_of(&self.text)
    }

    /// The same, of any text.
    pub fn key_of(text: &str) -> String {
        text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }
}

/// A warning, if any of the `scored` rows has the text of one that is `trained` on.
pub fn shared_rows(trained: &[Row], scored: &[Row]) -> Option<String> {
    let texts: HashSet<_> = trained.iter().map(Row::text_key).collect();
    let shared: Vec<_> = scored.iter().filter(|row| texts.contains(&row.text_key())).collect();
    let first = &shared.first()?.place;
    Some(format!(
        "{} of {} rows have a text that is also in {}, which flatters the scores; the first is {first}",
        shared.len(),
        scored.len(),
        trained[0].place.file.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::parse_file;

    #[test]
    fn copies_are_found_whatever_their_case_and_spacing() {
        let file = |name, texts: &[&str]| {
            let lines: String = texts.iter().map(|text| format!("{{\"text\": \"{text}\"}}\n")).collect();
            parse_file(name, lines.as_bytes(), Needs::Text).unwrap()
        };
        let train = file("train", &["Nice room", "Rude staff"]);
        assert_eq!(shared_rows(&train, &file("test", &["Nice rooms"])), None);
        let warning = shared_rows(&train, &file("test", &["New", " rude  STAFF"])).unwrap();
        assert!(warning.starts_with("1 of 2 rows") && warning.ends_with("test, line 2"), "{warning}");
    }
}
