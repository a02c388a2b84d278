use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use r2a_formats::{Needs, ReadOptions};
use r2a_learn::attend::{Highlighted, attend};
use r2a_learn::document::tokenize;
use r2a_learn::progress::with_warnings;
use r2a_shared::text::{MarkCounts, Span};
use serde::Serialize;

use super::terminal::Terminal;
use super::{Computing, print_or_stop};

#[derive(Args)]
pub struct Attend {
    /// Rows with text and rationales. How often a word is highlighted is counted over the whole file
    file: PathBuf,
    /// A bundle from `r2a train`, `tune` or `learn-attention` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a serde_json::Value,
    tokens: &'a [Span],
    attention: Vec<f32>,
}

impl Attend {
    pub fn run(self) -> Result<()> {
        let compute = self.computing.open()?;
        let (bundle, _) = r2a_learn::model_file::open_any_bundle(self.model.as_deref(), &compute.device)?;
        let tokenizer = &bundle.lexicon.tokenizer;
        let mut counts = MarkCounts::new(tokenizer.unknown());
        let mut rows = Vec::new();
        let read = |warnings: &_| {
            self.reading.stream_rows(&self.file, Needs::Highlights, warnings)?.collect::<Result<Vec<_>>>()
        };
        for row in with_warnings(&Terminal::default(), read)? {
            let tokens = tokenize(&row, tokenizer)?;
            compute.capacity.check([tokens.ids.len()], 1).with_context(|| row.place.clone())?;
            let marks = tokens.marks(row.rationales.as_deref().unwrap_or_default());
            if row.rationales.is_some() {
                counts.add(&tokens.ids, &marks);
            }
            rows.push((row.id, tokens, marks));
        }
        let bare = rows.iter().filter(|(_, _, marks)| !marks.contains(&true)).count();
        if bare > 0 {
            note!(
                "warning: {bare} of {} rows have no highlight; their attention comes from the text alone",
                rows.len()
            );
        }
        let texts = rows.iter().map(|(_, tokens, marks)| Highlighted {
            ids: &tokens.ids,
            marks: marks.clone(),
            frequencies: counts.frequencies(&tokens.ids),
        });
        attend(&bundle, texts).zip(&rows).try_for_each(|(by_piece, (id, tokens, _))| {
            let line = Line { id, tokens: &tokens.words, attention: tokens.sum_by_word(&by_piece) };
            print_or_stop(&(serde_json::to_string(&line)? + "\n"))
        })
    }
}
