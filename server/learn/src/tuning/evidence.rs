//! `auto`'s evidence, which stands in for the highlights that nobody has made.

use std::path::Path;

use anyhow::Result;
use r2a_formats::{Place, QuestionRows, Row};
use r2a_shared::api::Prediction;
use r2a_shared::text::Span;

use crate::progress::{Progress, Quiet};
use crate::{ClassifierSet, QuestionClassifier, Runtime, Training};

const TEXTS_AT_ONCE: usize = 64;

/// A text, and what is highlighted in it for one answer.
#[derive(Clone)]
pub struct Rationale<'a> {
    pub text: &'a str,
    pub spans: Vec<Span>,
}

impl<'a> Rationale<'a> {
    /// `None` if the row has no highlight.
    pub fn of_row(row: &'a Row) -> Option<Self> {
        Some(Self { text: &row.text, spans: row.rationales.clone().filter(|spans| !spans.is_empty())? })
    }
}

/// It is not cross-validated, for no figure comes of it.
pub fn fit_teacher(
    questions: &[&QuestionRows],
    training: &Training,
    runtime: &Runtime,
) -> Result<ClassifierSet> {
    let training = Training { skip_validation: true, ..training.clone() };
    let runtime = Runtime { progress: &Quiet(runtime.progress), ..runtime.remembering() };
    runtime.progress.begin("Fitting a classifier", None);
    let fit = |rows: &&QuestionRows| QuestionClassifier::fit(rows, None, &training, &runtime);
    Ok(ClassifierSet::new(questions.iter().map(fit).collect::<Result<_>>()?, &runtime))
}

/// For each of the teacher's questions, the texts in which it finds some. An any-of label's evidence is an answer of its own.
pub fn find_evidence<'a>(
    teacher: &ClassifierSet,
    texts: &[&'a str],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Rationale<'a>>>> {
    let place = Place::line(Path::new("the unlabelled texts").into(), 1);
    let questions: Vec<_> = (0..teacher.questions.len()).collect();
    let mut found = vec![Vec::new(); questions.len()];
    progress.begin("Finding the evidence", Some(texts.len()));
    for (done, texts) in (0..).step_by(TEXTS_AT_ONCE).zip(texts.chunks(TEXTS_AT_ONCE)) {
        let rows: Vec<_> = texts.iter().map(|&text| Row::new(&place, text.into())).collect();
        for (own, predictions) in found.iter_mut().zip(teacher.predict_rows(&questions, &rows)?) {
            for (&text, prediction) in texts.iter().zip(predictions) {
                own.extend(
                    by_label(prediction)
                        .filter(|spans| !spans.is_empty())
                        .map(|spans| Rationale { text, spans }),
                );
            }
        }
        progress.reached(done + texts.len());
    }
    Ok(found)
}

fn by_label(prediction: Prediction) -> impl Iterator<Item = Vec<Span>> {
    let only = prediction.labels.is_none().then_some(prediction.evidence);
    only.into_iter().chain(prediction.label_evidence.into_values())
}
