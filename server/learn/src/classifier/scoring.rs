//! A classifier's figures on labelled rows.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use r2a_formats::{Classes, Label, Names, QuestionRows, Row};
use r2a_shared::api::Evaluation;
use r2a_statistics::{Case, evaluate};

use super::ClassifierSet;
use crate::progress::Progress;
use crate::texts::majority_labels;

const TEXTS_AT_ONCE: usize = 256;

impl ClassifierSet {
    /// `file` names the answers in messages.
    pub fn evaluate(
        &self,
        mut answers: QuestionRows,
        file: &Path,
        progress: &dyn Progress,
    ) -> Result<Evaluation> {
        let name = answers
            .name
            .as_deref()
            .filter(|_| self.questions.iter().any(|own| own.subject.question.is_some()));
        let place = Names::new(&self.codebook()).question(name);
        let place =
            place.map_err(|cause| anyhow!("the classifier does not fit {}: {cause}", file.display()))?;
        let classifier = &self.questions[place];
        let is_any_of = classifier.subject.any_of.is_some();
        ensure!(
            is_any_of || !answers.is_any_of,
            "the file's question is any-of, and the classifier gives one label"
        );
        answers.is_any_of = is_any_of;
        if !is_any_of {
            answers.rows.iter().try_for_each(|row| row.required_label().map(drop))?;
        }
        let known = Classes::of(classifier.labels());
        let classes = Classes::of(known.labels.iter().chain(answers.rows.iter().flat_map(|row| &row.label)));
        let unknown: Vec<_> = classes
            .labels
            .iter()
            .filter(|label| known.index(label).is_none())
            .map(Label::to_string)
            .collect();
        let mut given = answers.rows.iter().flat_map(|row| &row.label);
        ensure!(
            unknown.is_empty() || given.any(|label| known.index(label).is_some()),
            "the file's labels are {unknown:?}, and the classifier's are {:?}",
            known.names()
        );
        if !unknown.is_empty() {
            progress.note(&format!(
                "warning: the classifier never gives {unknown:?}, and it has {:?}",
                known.names()
            ));
        }

        let labels = classes.names();
        let texts = majority_labels(&answers, &classes);
        if !is_any_of && texts.len() < answers.rows.len() {
            progress.note(&format!(
                "The {} rows have {} different texts. Each counts once, with the label that most of its rows have.",
                answers.rows.len(),
                texts.len()
            ));
        }
        let mut cases = Vec::new();
        progress.begin("Predicting", Some(texts.len()));
        for texts in texts.chunks(TEXTS_AT_ONCE) {
            let rows: Vec<Row> = texts.iter().map(|(row, _)| (*row).clone()).collect();
            for ((_, people), prediction) in texts.iter().zip(self.predict_rows(&[place], &rows)?.remove(0)) {
                let probability = |label| prediction.probabilities.get(label).copied().unwrap_or(0.0);
                cases.push(Case::new(
                    people.clone(),
                    &labels.iter().map(probability).collect::<Vec<_>>(),
                    is_any_of,
                ));
            }
            progress.reached(cases.len());
        }
        Ok(evaluate(&labels, &cases, is_any_of))
    }
}
