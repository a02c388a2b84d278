use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_formats::ReadOptions;
use r2a_learn::classifier::ClassifierInfo;
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::texts::TextSample;
use r2a_learn::{ClassifierSet, Distilling};

use super::fit::{Summary, sample_texts};
use super::terminal::Terminal;
use super::{Caching, Computing, print_line};

#[derive(Args)]
pub struct Distil {
    /// The teacher: a classifier from `r2a fit`, or from the console
    classifier: PathBuf,
    /// Texts like those you will predict, or - for standard input. It needs 100, and learns from up to 40,000
    #[arg(long, value_name = "FILE")]
    unlabelled: PathBuf,
    /// The distilled classifier to write
    #[arg(long, value_name = "CLASSIFIER")]
    out: PathBuf,
    /// A bundle from `r2a train`, for the network to start from [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The network's training steps [default: four passes over the sample, and at least 400]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    steps: Option<u32>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
}

impl Distil {
    pub fn run(self) -> Result<()> {
        let inputs = [&self.classifier, &self.unlabelled].into_iter().chain(&self.model);
        check_archive_output::<ClassifierInfo>(&self.out, inputs)?;
        let mut sample = None;
        let terminal = Terminal::default();
        let distilled = self.computing.run(&terminal, |compute| {
            let runtime = self.caching.runtime(compute, &terminal)?;
            let teacher =
                ClassifierSet::load(&[&self.classifier], &runtime)?.only(self.reading.question.as_deref())?;
            // Standard input can be read only once.
            if sample.is_none() {
                sample = Some(sample_texts(
                    &self.reading,
                    &self.unlabelled,
                    TextSample::of(*Distilling::TEXTS.end()),
                )?);
            }
            let (bundle, _) = &open_bundle(self.model.as_deref(), &runtime.compute.device)?;
            let (texts, steps) =
                (sample.as_deref().unwrap_or_default(), self.steps.map(|steps| steps as usize));
            teacher.distil(Distilling { texts, bundle, steps, seed: self.computing.seed }, &runtime)
        })?;
        terminal.clear();
        distilled.save(&self.out)?;
        distilled.agreement().iter().for_each(|lines| note!("{}", lines.join("\n  ")));
        for question in &distilled.questions {
            for (label, part) in question.labelled_parts() {
                let question = question.subject.question.as_ref();
                print_line(&Summary { question, label, about: &part.info.distilled })?;
            }
        }
        note!("Wrote {}; `r2a evaluate` measures its accuracy", self.out.display());
        Ok(())
    }
}
