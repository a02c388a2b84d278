use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use r2a_formats::{Needs, ReadOptions, STANDARD_INPUT, Warnings};
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::open_bundle;
use r2a_learn::{FitOptions, Method, Runtime, Training};

use super::fit::read_answers;
use super::terminal::Terminal;
use super::{Computing, print_line};
use crate::figures::{FileShares, Grouping};

#[derive(Args)]
pub struct Shares {
    /// All the rows, with their texts, or - for standard input
    file: PathBuf,
    /// A random sample of those rows, with labels
    #[arg(long, value_name = "LABELLED")]
    sample: PathBuf,
    /// The column of LABELLED and MORE that holds the text [default: as in FILE]
    #[arg(long, value_name = "NAME")]
    sample_text_column: Option<String>,
    /// Any other annotations, which only the classifier learns from
    #[arg(long, value_name = "MORE")]
    train: Option<PathBuf>,
    #[command(flatten)]
    grouping: Grouping,
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,
    /// A bundle from `r2a train`, for the networks [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

impl Shares {
    pub fn run(mut self) -> Result<()> {
        let method = self.method;
        self.options.check_names(&[method])?;
        let files = [&self.file, &self.sample].into_iter().chain(&self.train);
        ensure!(
            files.filter(|file| *file == STANDARD_INPUT).count() < 2,
            "only one file can be standard input"
        );
        let mut reading = self.reading.clone();
        reading.text_column = self.sample_text_column.or(reading.text_column);
        let sample = read_answers(&reading.keeping_cells(), &self.sample)?;
        let more = self.train.as_ref().map(|path| read_answers(&reading, path)).transpose()?;
        let shares = FileShares::new(sample, more, method)?;
        let warnings = Warnings::default();
        let rows = self.reading.for_texts().keeping_cells().open(&self.file, Needs::Text, &warnings)?;
        if !method.is_neural() {
            self.computing.device = DeviceChoice::Cpu;
        }
        let terminal = Terminal::default();
        let runtime = Runtime::new(self.computing.open()?, &terminal);
        let (bundle, _) = open_bundle(self.model.as_deref(), &runtime.compute.device)?;
        let training = Training {
            options: self.options,
            bundle: Some(&bundle),
            seed: self.computing.seed,
            ..Training::default()
        };
        let shares = shares.estimate((rows, &self.file, &warnings), &self.grouping, training, &runtime)?;
        terminal.clear();
        shares.iter().try_for_each(print_line)
    }
}
