use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use r2a_formats::{Classes, Label, Needs, Row, Warnings, stream_rows};
use r2a_learn::Runtime;
use r2a_learn::classifier::annotator::Profile;
use r2a_learn::classifier::{Classification, Classifier, Text};
use r2a_learn::device::{Capacity, Compute};
use r2a_learn::document::class_of;
use r2a_learn::progress::with_warnings;
use r2a_learn::sampling::inference_batches;
use r2a_shared::text::Span;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Computing, print};

/// About right for English. Rows are grouped before they are tokenised, so that all cores share that work.
const BYTES_A_PIECE: usize = 4;

#[derive(Args)]
pub struct Predict {
    /// A classifier from `r2a fit`
    classifier: PathBuf,
    /// Rows with text
    file: PathBuf,
    /// With an annotator-crf classifier: also predict this annotator's highlights, for the row's label if it has one
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    #[command(flatten)]
    computing: Computing,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a serde_json::Value,
    label: Option<&'a Label>,
    probabilities: BTreeMap<String, f32>,
    tokens: &'a [Span],
    attention: Vec<f32>,
    #[serde(flatten)]
    highlights: Option<Highlights>,
}

#[derive(Serialize)]
struct Highlights {
    rationales: Vec<Span>,
    highlight_probabilities: Vec<f32>,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let terminal = Terminal::default();
        let runtime = Runtime::new(self.computing.open()?, &terminal);
        let fitted = Classifier::load(&self.classifier, &runtime)?;
        with_warnings(&terminal, |warnings| self.label(&fitted, &runtime.compute, warnings))
    }

    fn label(&self, fitted: &Classifier, compute: &Compute, warnings: &Warnings) -> Result<()> {
        let annotator = self.annotator.as_deref().map(|name| find_annotator(fitted, name)).transpose()?;
        let labeller = Labeller {
            fitted,
            annotator,
            classes: Classes::of(&fitted.info.classes),
            capacity: compute.capacity,
        };
        // The rows before a broken one are still answered, wherever its batch began.
        let mut broken = Ok(());
        let rows =
            stream_rows(&self.file, if annotator.is_some() { Needs::Labels } else { Needs::Text }, warnings)?
                .map_while(|row| row.map_err(|error| broken = Err(error)).ok());
        let batches = inference_batches(rows.fuse(), |row| row.text.len() / BYTES_A_PIECE);
        let answered = compute.capacity.map(batches, |rows| {
            let mut lines = String::new();
            let outcome = labeller.write(&rows, &mut lines);
            (lines, outcome)
        });
        for (lines, outcome) in answered {
            print(&lines)?;
            outcome?;
        }
        broken
    }
}

struct Labeller<'a> {
    fitted: &'a Classifier,
    annotator: Option<&'a Profile>,
    classes: Classes,
    capacity: Capacity,
}

impl Labeller<'_> {
    /// Adds a line for each row, up to the first that cannot be read.
    fn write(&self, rows: &[Row], lines: &mut String) -> Result<()> {
        let mut broken = Ok(());
        let opened = rows.iter().map(|row| Ok((row, self.open(row)?)));
        let opened: Vec<_> = opened.map_while(|row| row.map_err(|error| broken = Err(error)).ok()).collect();
        let classifications = self.fitted.predict_all(opened.iter().map(|(_, (text, _))| text));
        for ((row, (text, given)), classification) in opened.iter().zip(classifications) {
            let class = given.or(classification.as_ref().map(|classification| classification.class));
            let highlights = self.annotator.map(|annotator| {
                let evidence = class.and_then(|class| self.fitted.evidence(text, class)).unwrap_or_default();
                let (chances, marks) = annotator.expect(&evidence);
                let highlight_probabilities = chances.into_iter().map(|chance| chance as f32).collect();
                Highlights { rationales: text.spans(&marks), highlight_probabilities }
            });
            *lines += &serde_json::to_string(&Line {
                highlights,
                ..Line::new(row, text, classification, &self.fitted.info.classes)
            })?;
            lines.push('\n');
        }
        broken
    }

    /// The row's text, and the class that its highlights are to be predicted for.
    fn open(&self, row: &Row) -> Result<(Text, Option<usize>)> {
        let text = Text::new(row, self.fitted.tokenizer())?;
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
        let (label, probabilities, attention) = match classification {
            Some(Classification { class, probabilities, weights }) => {
                (Some(&classes[class]), probabilities, weights)
            }
            None => {
                eprintln!("warning: {}: the text is empty, so its label is null", row.place);
                Default::default()
            }
        };
        let probabilities = classes.iter().map(Label::to_string).zip(probabilities).collect();
        Self { id: &row.id, label, probabilities, tokens: &text.words, attention, highlights: None }
    }
}
