use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use r2a_formats::ReadOptions;
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::tuning::{TuningSource, tune};
use r2a_learn::{FitOptions, Training};
use r2a_shared::bundle::BundleInfo;

use super::fit::read_answers;
use super::terminal::Terminal;
use super::{Caching, Computing, print_line};

#[derive(Args)]
pub struct Tune {
    /// A file of labelled rows for each task, which takes the name of the file's folder. Where the bundle has a head of that name, or the rows have no highlights, a model's attention stands in for those
    #[arg(value_name = "FILE", required = true)]
    sources: Vec<PathBuf>,
    /// The bundle whose encoder and heads to keep [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The bundle to write
    #[arg(long, value_name = "BUNDLE")]
    out: PathBuf,
    /// A credit to add to the bundle's
    #[arg(long, value_name = "TEXT")]
    credit: Vec<String>,
    /// The training steps [default: 4000]
    #[arg(long, value_name = "N")]
    updates: Option<NonZeroUsize>,
    /// The models of the `auto` that finds evidence, as for `r2a fit`
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    pretrained: Vec<String>,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
}

impl Tune {
    pub fn run(self) -> Result<()> {
        check_archive_output::<BundleInfo>(&self.out, self.sources.iter().chain(&self.model))?;
        let sources = self.sources.iter().map(|path| read_source(path)).collect::<Result<Vec<_>>>()?;
        let terminal = Terminal::default();
        let mut tuned = self.computing.run(&terminal, |compute| {
            let runtime = self.caching.runtime(compute, &terminal)?;
            let (bundle, _) = open_bundle(self.model.as_deref(), &runtime.compute.device)?;
            let options = FitOptions::with_pretrained(self.pretrained.clone());
            let training = Training { options, seed: self.computing.seed, ..Training::default() };
            tune(&bundle, &sources, self.updates.map(usize::from), &training, &runtime)
        })?;
        terminal.clear();
        let credits = &mut tuned.info.data_credits;
        credits.extend(self.credit);
        credits.sort();
        credits.dedup();
        r2a_files::write_whole(&self.out, &tuned.to_bytes())?;
        note!("Wrote {}", self.out.display());
        print_line(&tuned.info)
    }
}

fn read_source(path: &Path) -> Result<TuningSource> {
    let rows = read_answers(&ReadOptions::default(), path)?;
    let whole = std::path::absolute(path)?;
    let name = whole.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into();
    Ok(TuningSource { name, rows })
}
