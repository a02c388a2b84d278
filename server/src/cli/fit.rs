use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use r2a_formats::{ReadOptions, Row, STANDARD_INPUT, Split, TaskFiles, shared_rows};
use r2a_learn::classifier::ClassifierInfo;
use r2a_learn::classifier::oracle::Oracle;
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::progress::with_warnings;
use r2a_learn::{Classifier, FitOptions, Method, Runtime, Training};

use super::terminal::Terminal;
use super::{Computing, print_line};

#[derive(Args)]
pub struct Fit {
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,
    /// Rows with text, label and rationales, or - for standard input
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// Labelled rows, like those you will predict, that choose the settings and calibrate the probabilities [default: cross-validation]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// For the oracle method: many more labelled rows, to learn attention from [default: the task's own, such as large.jsonl beside train.jsonl]
    #[arg(long, value_name = "FILE")]
    large: Option<PathBuf>,
    /// Not read by these methods: give unlabelled text to `r2a train`
    #[arg(long, value_name = "FILE")]
    unlabelled: Option<PathBuf>,
    /// A bundle from `r2a train`, for the networks [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The classifier to write
    #[arg(long, value_name = "CLASSIFIER")]
    out: PathBuf,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

impl Fit {
    pub fn run(mut self) -> Result<()> {
        let method = self.method;
        let terminal = Terminal::default();
        self.options.check_names(&[method])?;
        if self.unlabelled.is_some() {
            eprintln!(
                "warning: this method does not read --unlabelled; to adapt to that text, give it to `r2a train`"
            );
        }
        if method != Method::Auto && self.options.are_for_auto() {
            eprintln!("warning: only auto reads --pretrained and --time-budget");
        }
        let files = [Some(&self.train), self.dev.as_ref(), self.large.as_ref()].into_iter().flatten();
        ensure!(
            files.filter(|file| *file == STANDARD_INPUT).count() < 2,
            "only one file can be standard input"
        );
        let train = self.read(&self.train)?;
        let dev = self.dev.as_ref().map(|dev| self.read(dev)).transpose()?;
        let large = self.large_rows(&train)?;
        let inputs = [&self.dev, &self.large, &self.unlabelled, &self.model];
        check_archive_output::<ClassifierInfo>(&self.out, inputs.into_iter().flatten().chain([&self.train]))?;
        for trained in large.iter().chain([&train]) {
            if let Some(shared) = dev.as_ref().and_then(|dev| shared_rows(trained, dev)) {
                eprintln!("warning: {shared}");
            }
        }
        eprintln!("{}: {} training rows", self.train.display(), train.len());
        if !method.is_neural() {
            self.computing.device = DeviceChoice::Cpu;
        }
        let runtime = Runtime::new(self.computing.open()?, &terminal);
        let (bundle, _) = open_bundle(self.model.as_deref(), &runtime.compute.device)?;
        let training = Training {
            method,
            options: self.options,
            dev: dev.as_deref(),
            bundle: Some(&bundle),
            seed: self.computing.seed,
            ..Training::default()
        };
        let oracle = large.map(|large| Oracle::learn(&large, &train, &training, &runtime)).transpose()?;
        let oracle_attention = oracle.as_ref().map(|oracle| &oracle.attention[..]);
        let fitted = Classifier::fit(&train, &Training { oracle_attention, ..training }, &runtime)?;
        terminal.clear();

        for annotator in &fitted.info.annotators {
            eprintln!("Annotator {:?}, {} texts. {}", annotator.name, annotator.texts, annotator.description);
        }
        fitted.save(&self.out)?;
        match &fitted.info.outcome.explanation()[..] {
            [] => eprintln!("Wrote {}, with {}", self.out.display(), fitted.info.outcome.setting),
            lines => eprintln!("{}\nWrote {}", lines.join("\n  "), self.out.display()),
        }
        print_line(&fitted.info)
    }

    /// What the oracle learns from, unless the training rows come with its attention.
    fn large_rows(&mut self, train: &[Row]) -> Result<Option<Vec<Row>>> {
        if !self.method.needs_oracle() {
            if self.large.is_some() {
                eprintln!("warning: only the oracle method reads --large");
            }
            return Ok(None);
        }
        if self.large.is_none() && train.iter().all(|row| row.oracle_attention.is_some()) {
            eprintln!("The oracle attention is that of {}", self.train.display());
            return Ok(None);
        }
        if let Some(task) = TaskFiles::around(&self.train).filter(|_| self.large.is_none()) {
            self.large = task.file(Split::Large)?;
        }
        let large = self.large.as_ref().context(
            "the oracle method learns its attention from many more labelled rows of the same task: give them with --large FILE",
        )?;
        eprintln!("The oracle learns from {}", large.display());
        self.read(large).map(Some)
    }

    fn read(&self, path: &Path) -> Result<Vec<Row>> {
        with_warnings(&Terminal::default(), |warnings| self.reading.read_rows(path, warnings))
    }
}
