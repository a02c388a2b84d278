use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_formats::ReadOptions;
use r2a_learn::{ClassifierSet, Runtime};

use super::fit::read_answers;
use super::terminal::Terminal;
use super::{Computing, print_line};

#[derive(Args)]
pub struct Evaluate {
    /// A classifier from `r2a fit`
    classifier: PathBuf,
    /// Labelled rows that it did not learn from, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let terminal = Terminal::default();
        let answers = read_answers(&self.reading, &self.file)?;
        let evaluation = self.computing.run(&terminal, |compute| {
            let fitted = ClassifierSet::load(&[&self.classifier], &Runtime::new(compute, &terminal))?;
            fitted.evaluate(answers.clone(), &self.file, &terminal)
        })?;
        terminal.clear();
        note!("{} {}\n\n{}", evaluation.headline, evaluation.summary(), evaluation.class_table());
        print_line(&evaluation)
    }
}
