//! The command line. Results go to standard output; progress and warnings to standard error.

/// Writes a line to standard error. `eprintln!` would panic if that is closed or full, and so lose the command's work.
macro_rules! note {
    ($($line:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($line)*)));
    }};
}

mod address;
mod attend;
mod backup;
mod bench;
mod compare;
mod convert;
mod data;
mod distil;
mod doctor;
mod evaluate;
mod fit;
mod job_runner;
mod learn_attention;
mod output;
mod owner;
mod predict;
mod project;
mod replay;
mod serve;
mod service;
mod shares;
mod sheet;
mod site;
mod states;
mod storage;
mod terminal;
mod train;
mod tune;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser};
use r2a_files as files;
use r2a_learn::Runtime;
use r2a_learn::device::{Compute, DeviceChoice};
use rustix::fs::Mode;
use serde::Serialize;

/// Text classifiers from a few labels and the highlights that explain them
#[derive(Parser)]
#[command(name = "r2a", version)]
enum Command {
    /// Serve the web app
    Serve(serve::Serve),
    /// Run the server's training jobs, on this or another machine
    Worker(job_runner::JobRunner),
    /// Write the playground and the classroom's tour as a static site
    Site(site::Site),
    /// Run an annotation study
    Project(Box<project::Project>),
    /// Print a new owner's token and link, and revoke the old one
    OwnerToken(owner::OwnerToken),
    /// Copy the whole database to a new file, while the server runs
    Backup(backup::Backup),
    /// Fill an empty database from a backup, or move an SQLite installation to PostgreSQL
    Restore(backup::Restore),
    /// Run the job in this folder, for `serve` and `worker`
    #[command(hide = true)]
    Job {
        #[arg(long, value_enum)]
        device: DeviceChoice,
    },
    /// Hold one project's model, for `serve` and `worker`
    #[command(hide = true)]
    Learner,
    /// Turn a file of rows from one format into another
    Convert(convert::Convert),
    /// Train R2A on source tasks, and write a bundle
    Train(train::Train),
    /// Give a bundle a new generator, which learns from several tasks to read loose highlights
    Tune(tune::Tune),
    /// Train a bundle that shows one project's attention, from its annotations and texts
    LearnAttention(learn_attention::LearnAttention),
    /// Turn each row's highlights into attention
    Attend(attend::Attend),
    /// Fit a classifier to annotated rows
    Fit(fit::Fit),
    /// Teach a classifier's answers to a far quicker one, which needs no pretrained model
    #[command(alias = "distill")]
    Distil(distil::Distil),
    /// Label rows with a fitted classifier
    Predict(predict::Predict),
    /// Score a classifier on labelled rows: accuracy, and each class's precision, recall and F1
    Evaluate(evaluate::Evaluate),
    /// Estimate each label's share of a file's rows, from a labelled random sample of them
    Shares(shares::Shares),
    /// Simulate a study of a labelled file, in the model's order and in a random one
    Replay(replay::Replay),
    /// Compare methods on tasks, or run experiments from config files
    Compare(compare::Compare),
    /// Check the GPU and the CPU's kernels against each other, time them, and print a report
    Doctor(doctor::Doctor),
    /// Time the encoder's forward and backward pass, and whole updates
    Bench(bench::Bench),
    /// Print a pretrained model's pieces and states, to check them against another library's
    #[command(hide = true)]
    States(states::States),
    /// Fetch a public corpus as source tasks
    #[command(subcommand)]
    Data(data::Corpus),
    /// Print a script that completes r2a's commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct Computing {
    /// Where to compute
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto)]
    device: DeviceChoice,
    /// One seed gives one result on the CPU
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Computing {
    fn open(&self) -> Result<Compute> {
        let compute = self.device.open()?;
        note!("Device: {}", compute.description);
        Ok(compute)
    }

    /// Does `work` on the device, or again on the CPU if a GPU that r2a chose fails.
    fn run<T>(&self, terminal: &terminal::Terminal, work: impl FnMut(Compute) -> Result<T>) -> Result<T> {
        self.device.falling_back(self.open()?, terminal, work)
    }
}

#[derive(Args)]
struct Caching {
    /// For auto: a folder in which to keep the texts' word vectors, up to 2 GB, so that a later run need not read those texts again
    #[arg(long, value_name = "DIR")]
    vector_cache: Option<std::path::PathBuf>,
}

impl Caching {
    fn runtime<'a>(&self, compute: Compute, terminal: &'a terminal::Terminal) -> Result<Runtime<'a>> {
        Runtime::with_vector_cache(compute, terminal, self.vector_cache.as_deref())
    }
}

impl Command {
    /// Whether the files that it makes hold a study's texts or answers. A model or a site is made to be shared.
    fn writes_study_data(&self) -> bool {
        !matches!(
            self,
            Self::Site(_)
                | Self::Train(_)
                | Self::Tune(_)
                | Self::LearnAttention(_)
                | Self::Fit(_)
                | Self::Distil(_)
                | Self::Data(_)
        )
    }

    fn run(self) -> Result<()> {
        if self.writes_study_data() {
            // This reaches SQLite's files and the jobs' processes too.
            rustix::process::umask(Mode::RWXG | Mode::RWXO);
        }
        // A service has its own orderly end.
        if !matches!(self, Self::Serve(_) | Self::Worker(_) | Self::Job { .. } | Self::Learner) {
            files::remove_drafts_on_signal()?;
        }
        match self {
            Self::Serve(command) => command.run(),
            Self::Worker(command) => command.run(),
            Self::Backup(command) => command.run(),
            Self::Restore(command) => command.run(),
            Self::Site(command) => command.run(),
            Self::Project(command) => command.run(),
            Self::OwnerToken(command) => command.run(),
            Self::Job { device } => {
                crate::jobs::perform(device);
                Ok(())
            }
            Self::Learner => crate::learner::serve(),
            Self::Replay(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Train(command) => command.run(),
            Self::Tune(command) => command.run(),
            Self::LearnAttention(command) => command.run(),
            Self::Attend(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Distil(command) => command.run(),
            Self::Doctor(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Evaluate(command) => command.run(),
            Self::Shares(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::States(command) => command.run(),
            Self::Data(command) => command.run(),
            Self::Completions { shell } => {
                // It would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "r2a", &mut script);
                print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

/// Runs the command in these arguments, of which the first is the program's name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match unless_reader_left(Command::parse_from(arguments).run()) {
        Ok(()) => 0,
        Err(error) => {
            note!("error: {}", crate::advice::explain(&error));
            1
        }
    }
}

fn unless_reader_left(outcome: Result<()>) -> Result<()> {
    let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if error.is::<OutputError>() && error.downcast_ref().is_some_and(is_closed) => Ok(()),
        outcome => outcome,
    }
}

/// Marks a failure on standard output, where a closed pipe (`| head`) is no fault.
#[derive(Debug, thiserror::Error)]
#[error("cannot write the results")]
struct OutputError;

fn print_line(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string(value)? + "\n"))
}

/// If nobody reads it, the command goes on, for it may still have a file to write or a server to run.
fn print(text: &str) -> Result<()> {
    unless_reader_left(print_or_stop(text))
}

/// For a command that does nothing but print, and so ends when nobody reads.
fn print_or_stop(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).context(OutputError)
}
