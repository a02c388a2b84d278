use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use r2a_formats::{QuestionRows, ReadOptions, STANDARD_INPUT};
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::progress::with_warnings;
use r2a_learn::texts::TextSample;
use r2a_learn::tuning::{ProjectTexts, learn_project};
use r2a_learn::{FitOptions, Training};
use r2a_shared::bundle::BundleInfo;

use super::fit::sample_texts;
use super::terminal::Terminal;
use super::{Caching, Computing, print_line};

#[derive(Args)]
pub struct LearnAttention {
    /// Rows with text, label and rationales, for one question or several
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// The project's other texts, in which auto's evidence stands in for highlights
    #[arg(long, value_name = "FILE")]
    unlabelled: Option<PathBuf>,
    /// The bundle to write. It is for display only: for `attend` and `site`
    #[arg(long, value_name = "BUNDLE")]
    out: PathBuf,
    /// The bundle to start from [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The training steps [default: 1000]
    #[arg(long, value_name = "N")]
    updates: Option<NonZeroUsize>,
    /// auto's models, as for `r2a fit`
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    pretrained: Vec<String>,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
    #[command(flatten)]
    reading: ReadOptions,
}

impl LearnAttention {
    pub fn run(self) -> Result<()> {
        let files = || [&self.train].into_iter().chain(&self.unlabelled);
        ensure!(
            files().filter(|file| *file == STANDARD_INPUT).count() < 2,
            "only one file can be standard input"
        );
        check_archive_output::<BundleInfo>(&self.out, files().chain(&self.model))?;
        let terminal = Terminal::default();
        let answers = with_warnings(&terminal, |warnings| {
            let rows = self.reading.read_answers(&self.train, warnings)?;
            warnings.refuse_questions().map(|()| QuestionRows::split(rows))
        })?;
        let sample =
            |path: &PathBuf| sample_texts(&self.reading, path, TextSample::of(ProjectTexts::MAX_TEXTS));
        let texts = self.unlabelled.as_ref().map(sample).transpose()?.unwrap_or_default();
        let project =
            ProjectTexts { answers: &answers, texts: &texts, updates: self.updates.map(usize::from) };
        let (bundle, learnt) = self.computing.run(&terminal, |compute| {
            let runtime = self.caching.runtime(compute, &terminal)?;
            let (start, _) = open_bundle(self.model.as_deref(), &runtime.compute.device)?;
            let options = FitOptions::with_pretrained(self.pretrained.clone());
            let training = Training { options, seed: self.computing.seed, ..Training::default() };
            learn_project(&start, project, &training, &runtime)
        })?;
        terminal.clear();
        r2a_files::write_whole(&self.out, &bundle.to_bytes())?;
        note!("Wrote {}", self.out.display());
        print_line(&learnt)
    }
}
