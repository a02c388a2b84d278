use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use r2a_shared::text::{Span, Tokens};
use serde::Serialize;

use super::{Computing, print_line};
use crate::data::{Label, Needs, Row, stream_rows};
use crate::files;
use crate::learn::document::highest;
use crate::learn::sampling::inference_batches;
use crate::learn::target::{Fitted, Verdict};

#[derive(Args)]
pub struct Predict {
    /// A classifier from `r2a fit`
    classifier: PathBuf,
    /// JSON Lines with text
    file: PathBuf,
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
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let compute = self.computing.open()?;
        let fitted = Fitted::from_bytes(&files::read(&self.classifier)?, &compute.device)
            .with_context(|| format!("cannot use {}", self.classifier.display()))?;
        // The rows before a broken one are still answered, wherever its batch began.
        let mut broken = Ok(());
        let rows = stream_rows(&self.file, Needs::Text)?.map_while(|row| {
            let row = row.and_then(|row| Ok((compute.tokenize(&row, &fitted.lexicon.tokenizer)?, row)));
            row.map_err(|error| broken = Err(error)).ok()
        });
        for batch in inference_batches(rows.fuse(), |(tokens, _)| tokens.ids.len()) {
            let texts: Vec<_> = batch.iter().map(|(tokens, _)| &tokens.ids[..]).collect();
            for ((tokens, row), verdict) in batch.iter().zip(fitted.predict(&texts)) {
                print_line(&Line::new(row, tokens, verdict, &fitted.info.classes))?;
            }
        }
        broken
    }
}

impl<'a> Line<'a> {
    fn new(row: &'a Row, tokens: &'a Tokens, verdict: Option<Verdict>, classes: &'a [Label]) -> Self {
        let Some(Verdict { probabilities, attention }) = verdict else {
            eprintln!("warning: {}: the text is empty, so its label is null", row.place);
            return Self {
                id: &row.id,
                label: None,
                probabilities: BTreeMap::new(),
                tokens: &[],
                attention: Vec::new(),
            };
        };
        Self {
            id: &row.id,
            label: Some(&classes[highest(&probabilities)]),
            probabilities: classes.iter().map(Label::to_string).zip(probabilities).collect(),
            tokens: &tokens.words,
            attention: tokens.sum_by_word(&attention),
        }
    }
}
