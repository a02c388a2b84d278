//! Rows and options from Python, read by the code that reads the commands'.

use std::io::Cursor;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Command};
use pyo3::PyResult;
use pyo3::exceptions::{PyTypeError, PyValueError};
use r2a_formats::{Format, Needs, QuestionRows, ReadOptions, Rows, Unit, Warnings};
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::open_bundle;
use r2a_learn::progress::{Progress, with_warnings};
use r2a_learn::{FitOptions, Method, Runtime, Training};

pub fn parse<T: Args>(flags: Vec<String>) -> PyResult<T> {
    let command = T::augment_args(Command::new("r2a").no_binary_name(true).disable_help_flag(true));
    command.try_get_matches_from(flags).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let words = error.to_string();
        // What follows is about the command line.
        let cause = words.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned();
        match error.kind() {
            clap::error::ErrorKind::UnknownArgument => PyTypeError::new_err(cause),
            _ => PyValueError::new_err(cause),
        }
    })
}

/// The only reading options that Python's values can need, for they have types.
#[derive(Args, Clone, Copy, Default)]
pub struct Reading {
    #[arg(long, value_enum)]
    offsets: Option<Unit>,
    #[arg(long)]
    ignore_quotes: bool,
}

impl Reading {
    fn options(self) -> ReadOptions {
        let mut options = ReadOptions::default().keeping_cells();
        (options.from, options.offsets) = (Some(Format::Json), self.offsets.or(Some(Unit::CodePoints)));
        (options.missing, options.label_separator) = (vec![String::new()], Some(String::new()));
        options.ignore_quotes = self.ignore_quotes;
        options
    }

    /// `json` is a list of rows, and `name` stands for it in messages.
    pub fn open(self, json: String, name: &str, needs: Needs, warnings: &Warnings) -> Result<Rows> {
        self.options().read(Cursor::new(json), name.as_ref(), needs, warnings)
    }

    pub fn answers(self, json: String, name: &str, progress: &dyn Progress) -> Result<QuestionRows> {
        with_warnings(progress, |warnings| {
            let rows = self.open(json, name, Needs::Labels, warnings)?;
            QuestionRows::only(self.options().answers_among(rows, name.as_ref(), warnings)?)
        })
    }
}

#[derive(Args)]
pub struct Computing {
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto)]
    pub device: DeviceChoice,
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    #[arg(long)]
    pub model: Option<PathBuf>,
}

#[derive(Args)]
pub struct Fitting {
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    computing: Computing,
    #[command(flatten)]
    pub reading: Reading,
}

impl Fitting {
    /// Does `work` on the device, or again on the CPU if a GPU that r2a chose fails.
    pub fn run<T>(
        &self,
        progress: &dyn Progress,
        work: impl Fn(Training, &Runtime) -> Result<T>,
    ) -> Result<T> {
        let Self { method, ref options, ref computing, .. } = *self;
        options.check_names(&[method])?;
        anyhow::ensure!(!method.needs_oracle(), "the oracle method is only for experiments");
        let device = if method.is_neural() { computing.device } else { DeviceChoice::Cpu };
        device.falling_back(device.open()?, progress, |compute| {
            let (bundle, _) = open_bundle(computing.model.as_deref(), &compute.device)?;
            let (options, seed) = (options.clone(), computing.seed);
            let training = Training { method, options, bundle: Some(&bundle), seed, ..Training::default() };
            work(training, &Runtime::new(compute, progress))
        })
    }
}
