//! The JSON lines of `predict`, for a question that takes one label.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use r2a_formats::{Classes, Label, Row, lines};
use r2a_learn::QuestionClassifier;
use r2a_learn::classifier::annotator::Profile;
use r2a_learn::classifier::{Classification, Classifier, Text};
use r2a_learn::device::Capacity;
use r2a_learn::document::class_of;
use r2a_shared::text::Span;
use serde::Serialize;
use serde::de::IgnoredAny;

#[derive(Serialize)]
struct Line<'a> {
    id: &'a serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<&'a str>,
    label: Option<&'a Label>,
    probabilities: BTreeMap<String, f32>,
    tokens: &'a [Span],
    attention: Vec<f32>,
    evidence: Vec<Span>,
    #[serde(flatten)]
    highlights: Option<Highlights>,
}

#[derive(Serialize)]
struct Highlights {
    rationales: Vec<Span>,
    highlight_probabilities: Vec<f32>,
}

/// Whether each line has the keys of a [`Line`], and no others.
pub fn has_only_predictions(path: &Path) -> Result<bool> {
    const KEYS: [&str; 11] = [
        "id",
        "question",
        "label",
        "labels",
        "probabilities",
        "tokens",
        "attention",
        "evidence",
        "label_evidence",
        "rationales",
        "highlight_probabilities",
    ];
    let is_prediction = |line: BTreeMap<String, IgnoredAny>| {
        line.contains_key("tokens")
            && line.contains_key("probabilities")
            && line.keys().all(|key| KEYS.contains(&&key[..]))
    };
    Ok(lines::open(path)?
        .all(|line| line.is_ok_and(|(_, line)| serde_json::from_str(&line).is_ok_and(is_prediction))))
}

pub struct Labeller<'a> {
    question: Option<&'a str>,
    fitted: &'a Classifier,
    annotator: Option<&'a Profile>,
    classes: Classes,
    capacity: Capacity,
}

impl<'a> Labeller<'a> {
    /// With an `annotator`'s name, it predicts their highlights too.
    pub fn new(
        question: &'a QuestionClassifier,
        annotator: Option<&str>,
        capacity: Capacity,
    ) -> Result<Self> {
        let fitted = &question.parts[0];
        Ok(Self {
            question: question.subject.question.as_deref(),
            fitted,
            annotator: annotator.map(|name| find_annotator(fitted, name)).transpose()?,
            classes: Classes::of(&fitted.info.classes),
            capacity,
        })
    }

    /// Adds a line for each row, up to the first that cannot be read.
    pub fn write(&self, rows: &[Row], lines: &mut String) -> Result<()> {
        let mut broken = Ok(());
        let opened = rows.iter().map(|row| Ok((row, self.open(row)?)));
        let opened: Vec<_> = opened.map_while(|row| row.map_err(|error| broken = Err(error)).ok()).collect();
        let classifications = self.fitted.predict_all(opened.iter().map(|(_, (text, _))| text));
        for ((row, (text, given)), classification) in opened.iter().zip(classifications) {
            let class = given.or(classification.as_ref().map(|classification| classification.class));
            let highlights = self.annotator.map(|annotator| {
                let evidence =
                    class.and_then(|class| self.fitted.word_support(text, class)).unwrap_or_default();
                let (chances, marks) = annotator.expect(&evidence);
                let highlight_probabilities = chances.into_iter().map(|chance| chance as f32).collect();
                Highlights { rationales: text.spans(&marks), highlight_probabilities }
            });
            *lines += &serde_json::to_string(&Line {
                question: self.question,
                highlights,
                ..Line::new(row, text, classification, &self.fitted.info.classes)
            })?;
            lines.push('\n');
        }
        broken
    }

    /// The row's text, and the class that its highlights are to be predicted for.
    fn open(&self, row: &Row) -> Result<(Text, Option<usize>)> {
        let text = self.fitted.text_of(row)?;
        self.capacity.check([text.pieces.ids.len()], 1).with_context(|| row.place.clone())?;
        Ok((text, self.annotator.and(row.label.as_ref()).map(|_| class_of(row, &self.classes)).transpose()?))
    }
}

fn find_annotator<'a>(fitted: &'a Classifier, name: &str) -> Result<&'a Profile> {
    let known = &fitted.info.annotators;
    known.iter().find(|annotator| annotator.is_of(name)).with_context(|| match known.len() {
        0 => format!("--annotator needs an annotator-crf classifier, and this one is {}", fitted.info.method),
        count => format!(
            "none of the classifier's {count} annotators is \"{name}\"; their names are in its training file"
        ),
    })
}

impl<'a> Line<'a> {
    fn new(
        row: &'a Row,
        text: &'a Text,
        classification: Option<Classification>,
        classes: &'a [Label],
    ) -> Self {
        let (label, probabilities, attention, evidence) = match classification {
            Some(Classification { class, probabilities, weights, evidence }) => {
                (Some(&classes[class]), probabilities, weights, evidence)
            }
            None => {
                note!("warning: {}: the text is empty, so its label is null", row.place);
                Default::default()
            }
        };
        let probabilities = classes.iter().map(Label::to_string).zip(probabilities).collect();
        Self {
            id: &row.id,
            question: None,
            label,
            probabilities,
            tokens: &text.words,
            attention,
            evidence,
            highlights: None,
        }
    }
}
