//! One question's classifier. An any-of question has one that says yes or no for each label.

use anyhow::{Context, Result, ensure};
use r2a_formats::{Classes, Label, QuestionRows, Row};
use r2a_shared::api::{CodebookLabel, Condition, DEFAULT_QUESTION, Prediction, Question, QuestionKind};
use serde::{Deserialize, Serialize};

use super::{Classifier, Training};
use crate::Runtime;
use crate::progress::{About, Progress};

/// With fewer answers that have a label, or that lack it, there is nothing to learn of it.
const FEWEST_ANSWERS: usize = 2;

pub struct QuestionClassifier {
    pub subject: Subject,
    /// One, or one for each of [`AnyOf::labels`].
    pub parts: Vec<Classifier>,
}

/// What a classifier answers.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// `None` if its rows named no question.
    pub question: Option<String>,
    pub only_if: Option<Condition>,
    pub any_of: Option<AnyOf>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AnyOf {
    pub labels: Vec<Label>,
    /// Those that nearly every answer had, with the share that did.
    pub always: Vec<(Label, f32)>,
}

/// A row for each answer, which says whether it has this label. Only that label's highlights explain it.
fn yes_or_no(responses: &[Vec<&Row>], label: &Label) -> Vec<Row> {
    let row = |response: &Vec<&Row>| {
        let own =
            response.iter().filter(|row| row.label.as_ref().is_some_and(|given| given.is_same_class(label)));
        let rationales = own.clone().filter_map(|row| row.rationales.clone()).reduce(|a, b| [a, b].concat());
        Row { label: Some(Label::Flag(own.count() > 0)), rationales, ..response[0].clone() }
    };
    responses.iter().map(row).collect()
}

impl QuestionClassifier {
    /// Whether the rows have enough variety for [`fit`](Self::fit).
    pub fn can_learn(train: &QuestionRows) -> bool {
        let labels = Classes::of(train.rows.iter().flat_map(|row| &row.label)).labels;
        if !train.is_any_of {
            return labels.len() > 1;
        }
        let responses = train.responses();
        labels.iter().any(|label| {
            let with = yes_or_no(&responses, label)
                .iter()
                .filter(|row| row.label == Some(Label::Flag(true)))
                .count();
            with.min(responses.len() - with) >= FEWEST_ANSWERS
        })
    }

    /// `dev` takes the place of `training`'s.
    pub fn fit(
        train: &QuestionRows,
        dev: Option<&QuestionRows>,
        training: &Training,
        runtime: &Runtime,
    ) -> Result<Self> {
        let fit =
            |rows: &[Row], dev: Option<&[Row]>, definitions: &[(Label, String)], progress: &dyn Progress| {
                Classifier::fit(
                    rows,
                    &Training { dev, definitions, ..training.clone() },
                    &Runtime { progress, ..runtime.clone() },
                )
            };
        let about_question = (train.name.as_ref())
            .map(|name| About { subject: format!("the question {name:?}"), progress: runtime.progress });
        let progress = about_question.as_ref().map_or(runtime.progress, |about| about as &dyn Progress);
        let mut subject = Subject { question: train.name.clone(), ..Subject::default() };
        if !train.is_any_of {
            return Ok(Self {
                subject,
                parts: vec![fit(&train.rows, dev.map(|dev| &dev.rows[..]), training.definitions, progress)?],
            });
        }
        let any_of = subject.any_of.insert(AnyOf::default());
        let (responses, dev) = (train.responses(), dev.map(QuestionRows::responses));
        let mut parts = Vec::new();
        for label in Classes::of(train.rows.iter().flat_map(|row| &row.label)).labels {
            let rows = yes_or_no(&responses, &label);
            let with = rows.iter().filter(|row| row.label == Some(Label::Flag(true))).count();
            let counted = format!("{with} of {} answers have the label \"{label}\"", rows.len());
            if with < FEWEST_ANSWERS {
                progress.note(&format!("warning: only {counted}, so it is never predicted"));
            } else if rows.len() - with < FEWEST_ANSWERS {
                progress.note(&format!("warning: {counted}, so it is always predicted"));
                any_of.always.push((label, with as f32 / rows.len() as f32));
            } else {
                progress.note(&counted);
                let dev = dev.as_ref().map(|dev| yes_or_no(dev, &label));
                let about = About { subject: format!("the label \"{label}\""), progress };
                let own = training.definitions.iter().filter(|(defined, _)| defined.is_same_class(&label));
                let definitions: Vec<_> = own.map(|(_, words)| (Label::Flag(true), words.clone())).collect();
                parts.push(
                    fit(&rows, dev.as_deref(), &definitions, &about)
                        .with_context(|| format!("for {}", about.subject))?,
                );
                any_of.labels.push(label);
            }
        }
        ensure!(
            !parts.is_empty(),
            "no label is in {FEWEST_ANSWERS} answers and missing from {FEWEST_ANSWERS}, so there is nothing to learn"
        );
        Ok(Self { subject, parts })
    }

    /// Each part, with the label that it says yes or no to.
    pub fn labelled_parts(&self) -> impl Iterator<Item = (Option<&Label>, &Classifier)> {
        let label = |place: usize| self.subject.any_of.as_ref().map(|any_of| &any_of.labels[place]);
        self.parts.iter().enumerate().map(move |(place, part)| (label(place), part))
    }

    /// Those that it can give.
    pub fn labels(&self) -> Vec<&Label> {
        match &self.subject.any_of {
            Some(AnyOf { labels, always }) => {
                labels.iter().chain(always.iter().map(|(label, _)| label)).collect()
            }
            None => self.parts[0].info.classes.iter().collect(),
        }
    }

    /// As a codebook would have it.
    pub fn question(&self) -> Question {
        Question {
            name: self.subject.question.clone().unwrap_or(DEFAULT_QUESTION.into()),
            kind: if self.subject.any_of.is_some() { QuestionKind::Many } else { QuestionKind::One },
            labels: self.labels().into_iter().map(|label| CodebookLabel::named(label.to_string())).collect(),
            only_if: self.subject.only_if.clone(),
            ..Question::default()
        }
    }

    pub(super) fn predict_rows(&self, rows: &[Row]) -> Result<Vec<Prediction>> {
        let Some(AnyOf { labels, always }) = &self.subject.any_of else {
            return self.parts[0].predict_rows(rows);
        };
        let mut all = vec![Prediction::default(); rows.len()];
        for (label, part) in labels.iter().zip(&self.parts) {
            for (whole, own) in all.iter_mut().zip(part.predict_rows(rows)?) {
                let Some(&yes) = own.probabilities.get("true") else { continue };
                // The attention is that of the likeliest label.
                if whole.probabilities.values().all(|&other| other < yes) {
                    (whole.tokens, whole.attention) = (own.tokens, own.attention);
                }
                whole.probabilities.insert(label.to_string(), yes);
                whole.label_evidence.insert(label.to_string(), own.evidence);
            }
        }
        for prediction in all.iter_mut().filter(|prediction| !prediction.probabilities.is_empty()) {
            prediction.probabilities.extend(always.iter().map(|(label, share)| (label.to_string(), *share)));
            prediction.choose_any();
        }
        Ok(all)
    }
}
