//! The rows that answer one question, and what kind of question they show it to be.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use r2a_shared::api::{DEFAULT_QUESTION, QuestionKind};

use super::{FormatError, Row, fold};

/// All of a file's rows that answer one question.
#[derive(Clone)]
pub struct QuestionRows {
    /// `None` if they name none.
    pub name: Option<String>,
    pub is_any_of: bool,
    pub rows: Vec<Row>,
}

/// Whose answer to which text a row belongs to.
fn response_key(row: &Row) -> (Option<String>, &str, Option<String>) {
    (row.id_text(), &row.text, row.annotator.as_deref().map(fold))
}

/// The id of a text to which rows that name no question and no annotator give different labels.
pub fn with_rival_labels(rows: &[Row]) -> Option<String> {
    let mut labels = HashMap::new();
    let unnamed = rows.iter().filter(|row| row.question.is_none() && row.annotator.is_none());
    let mut labelled = unnamed.filter_map(|row| Some((row, row.label.as_ref()?)));
    labelled
        .find(|(row, label)| !labels.entry(response_key(row)).or_insert(*label).is_same_class(label))?
        .0
        .id_text()
}

impl QuestionRows {
    /// In the order in which the questions first come.
    pub fn split(rows: Vec<Row>) -> Vec<Self> {
        let mut by_name = IndexMap::<_, Vec<_>>::new();
        for row in rows {
            by_name.entry(fold(row.question.as_deref().unwrap_or(DEFAULT_QUESTION))).or_default().push(row);
        }
        by_name.into_values().map(Self::new).collect()
    }

    /// Refuses rows that answer several.
    pub fn only(rows: Vec<Row>) -> Result<Self> {
        let mut all = Self::split(rows);
        let names = || all.iter().map(|question| question.name.clone().unwrap_or_default()).collect();
        ensure!(all.len() == 1, FormatError::SeveralQuestions(names()));
        Ok(all.remove(0))
    }

    /// Unless the rows say, a named question is any-of if somebody gives a text no label, or several.
    fn new(rows: Vec<Row>) -> Self {
        let name = rows.iter().find_map(|row| row.question.clone());
        let shows_any_of = || {
            let mut labels = HashMap::new();
            rows.iter().any(|row| {
                let Some(label) = &row.label else { return true };
                !labels.entry(response_key(row)).or_insert(label).is_same_class(label)
            })
        };
        let stated = rows.iter().find_map(|row| row.question_kind);
        let is_any_of =
            stated.map_or_else(|| name.is_some() && shows_any_of(), |kind| kind == QuestionKind::Many);
        Self { name, is_any_of, rows }
    }

    /// The rows of each person's answer to each text.
    pub fn responses(&self) -> Vec<Vec<&Row>> {
        let mut responses = IndexMap::<_, Vec<_>>::new();
        for row in &self.rows {
            responses.entry(response_key(row)).or_default().push(row);
        }
        responses.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Needs, ReadOptions, Warnings};

    fn is_any_of(file: &'static str) -> bool {
        let rows = ReadOptions::default().read(
            file.as_bytes(),
            "f.csv".as_ref(),
            Needs::Labels,
            &Warnings::default(),
        );
        QuestionRows::only(rows.unwrap().collect::<Result<_>>().unwrap()).unwrap().is_any_of
    }

    #[test]
    fn a_question_is_any_of_if_one_person_gives_several_labels_or_none() {
        assert!(is_any_of("text,question,label\na,q,x\na,Q,y"));
        assert!(is_any_of("text,question,label\na,q,x\nb,q,"));
        assert!(!is_any_of("text,question,label,annotator\na,q,x,ann\na,q,y,bob"));
        assert!(!is_any_of("text,question,label,question_kind\na,q,x,one\na,q,y,one"));
        assert!(!is_any_of("text,label\na,x\na,y"));
    }
}
