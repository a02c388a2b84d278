use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_formats::{Needs, ReadOptions};
use r2a_learn::attend::attend_rows;
use r2a_learn::progress::with_warnings;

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

impl Attend {
    pub fn run(self) -> Result<()> {
        let compute = self.computing.open()?;
        let (bundle, _) = r2a_learn::model_file::open_any_bundle(self.model.as_deref(), &compute.device)?;
        let terminal = Terminal::default();
        let rows = with_warnings(&terminal, |warnings| {
            self.reading.stream_rows(&self.file, Needs::Highlights, warnings)?.collect::<Result<_>>()
        })?;
        attend_rows(&bundle, rows, compute.capacity, &terminal, |line| {
            print_or_stop(&(serde_json::to_string(&line)? + "\n"))
        })
    }
}
