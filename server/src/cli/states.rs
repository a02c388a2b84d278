use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_formats::{Needs, stream_rows};
use r2a_learn::pretrained::{EncoderCache, Precision};
use serde_json::json;

use super::terminal::Terminal;
use super::{Computing, print_line};

#[derive(Args)]
pub struct States {
    model: String,
    /// Rows with text, each read as one sentence
    file: PathBuf,
    #[arg(long, value_enum, default_value = "float32")]
    precision: Precision,
    #[command(flatten)]
    computing: Computing,
}

impl States {
    pub fn run(self) -> Result<()> {
        let encoder = EncoderCache::new(&self.computing.open()?.device).named(
            &self.model,
            self.precision,
            &Terminal::default(),
        )?;
        let ids = stream_rows(&self.file, Needs::Text, &Default::default())?
            .map(|row| Ok(encoder.pieces(&row?.text).ids));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        let states = encoder.states(&ids.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mut states = states.chunks(encoder.width());
        ids.iter().try_for_each(|ids| {
            print_line(&json!({"ids": ids, "states": states.by_ref().take(ids.len()).collect::<Vec<_>>()}))
        })
    }
}
