use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use r2a_formats::{
    Label, Needs, QuestionRows, ReadOptions, Row, STANDARD_INPUT, Split, TaskFiles, shared_rows,
};
use r2a_learn::classifier::oracle::Oracle;
use r2a_learn::classifier::{ClassifierInfo, Validation};
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::progress::with_warnings;
use r2a_learn::texts::TextSample;
use r2a_learn::{ClassifierSet, FitOptions, Method, QuestionClassifier, Training};
use r2a_shared::api::ClassFigures;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Caching, Computing, print_line};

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
    /// For auto: texts like those you will predict, of which it learns from a sample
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
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
}

/// The line that is printed for a classifier, or for each label of an any-of question.
#[derive(Serialize)]
pub struct Summary<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<&'a Label>,
    #[serde(flatten)]
    pub about: T,
}

#[derive(Serialize)]
struct Fitted<'a> {
    #[serde(flatten)]
    info: &'a ClassifierInfo,
    /// Of each class, on the texts that `dev` is of.
    classes_held_out: Option<&'a BTreeMap<String, ClassFigures>>,
}

impl Fit {
    pub fn run(mut self) -> Result<()> {
        let method = self.method;
        let terminal = Terminal::default();
        self.options.check_names(&[method])?;
        if self.unlabelled.is_some() && method != Method::Auto {
            note!(
                "warning: this method does not read --unlabelled; to adapt to that text, give it to `r2a train`"
            );
        }
        if method != Method::Auto && self.options.are_for_auto() {
            note!("warning: only auto reads --pretrained, --precision and --time-budget");
        }
        let files = [Some(&self.train), self.dev.as_ref(), self.large.as_ref(), self.unlabelled.as_ref()]
            .into_iter()
            .flatten();
        ensure!(
            files.filter(|file| *file == STANDARD_INPUT).count() < 2,
            "only one file can be standard input"
        );
        let train = read_answers(&self.reading, &self.train)?;
        let dev = self.dev.as_ref().map(|dev| read_answers(&self.reading, dev)).transpose()?;
        ensure!(
            !train.is_any_of || !method.needs_oracle(),
            "the oracle method cannot learn an any-of question"
        );
        let large = self.large_rows(&train.rows)?;
        let unlabelled = match self.unlabelled.as_ref().filter(|_| method == Method::Auto) {
            Some(path) => sample_texts(&self.reading, path, TextSample::default())?,
            None => Vec::new(),
        };
        let inputs = [&self.dev, &self.large, &self.unlabelled, &self.model];
        check_archive_output::<ClassifierInfo>(&self.out, inputs.into_iter().flatten().chain([&self.train]))?;
        if let Some(shared) =
            large.as_ref().zip(dev.as_ref()).and_then(|(large, dev)| shared_rows(large, &dev.rows))
        {
            note!("warning: {shared}");
        }
        note!("{}: {} training rows", self.train.display(), train.rows.len());
        if let Some(question) = train.name.as_ref().filter(|_| train.is_any_of) {
            note!("{question:?} is an any-of question: a text can have several of its labels, or none");
        }
        if !method.is_neural() {
            self.computing.device = DeviceChoice::Cpu;
        }
        let fitted = self.computing.run(&terminal, |compute| {
            let runtime = self.caching.runtime(compute, &terminal)?;
            let (bundle, _) = open_bundle(self.model.as_deref(), &runtime.compute.device)?;
            let training = Training {
                method,
                options: self.options.clone(),
                dev: dev.as_ref().map(|dev| &dev.rows[..]),
                unlabelled: &unlabelled,
                bundle: Some(&bundle),
                seed: self.computing.seed,
                ..Training::default()
            };
            let oracle = large
                .as_ref()
                .map(|large| Oracle::learn(large, &train.rows, &training, &runtime))
                .transpose()?;
            let oracle_attention = oracle.as_ref().map(|oracle| &oracle.attention[..]);
            let fitted = QuestionClassifier::fit(
                &train,
                dev.as_ref(),
                &Training { oracle_attention, ..training },
                &runtime,
            )?;
            Ok(ClassifierSet::new(vec![fitted], &runtime))
        })?;
        terminal.clear();
        fitted.save(&self.out)?;
        let mut settings = Vec::new();
        for (label, part) in fitted.questions[0].labelled_parts() {
            let about = label.map(|label| format!("For \"{label}\": ")).unwrap_or_default();
            for annotator in &part.info.annotators {
                note!(
                    "{about}Annotator {:?}, {} texts. {}",
                    annotator.name,
                    annotator.texts,
                    annotator.description
                );
            }
            match &part.info.outcome.explanation(true)[..] {
                [] => settings.push(part.info.outcome.setting.to_string()),
                lines => note!("{about}{}", lines.join("\n  ")),
            }
            let evaluation = part.info.evaluation.as_ref();
            if let Some(evaluation) = evaluation {
                let texts = if part.info.outcome.validation == Validation::DevFile {
                    "the dev set"
                } else {
                    "training texts that it had not learnt from"
                };
                note!("{about}On {texts}: {} {}", evaluation.headline, evaluation.summary());
            }
            let classes_held_out = evaluation.map(|evaluation| &evaluation.classes);
            print_line(&Summary {
                question: train.name.as_ref(),
                label,
                about: Fitted { info: &part.info, classes_held_out },
            })?;
        }
        match &settings[..] {
            [setting] => note!("Wrote {}, with {setting}", self.out.display()),
            _ => note!("Wrote {}", self.out.display()),
        }
        Ok(())
    }

    /// What the oracle learns from, unless the training rows come with its attention.
    fn large_rows(&mut self, train: &[Row]) -> Result<Option<Vec<Row>>> {
        if !self.method.needs_oracle() {
            if self.large.is_some() {
                note!("warning: only the oracle method reads --large");
            }
            return Ok(None);
        }
        if self.large.is_none() && train.iter().all(|row| row.oracle_attention.is_some()) {
            note!("The oracle attention is that of {}", self.train.display());
            return Ok(None);
        }
        if let Some(task) = TaskFiles::around(&self.train).filter(|_| self.large.is_none()) {
            self.large = task.file(Split::Large)?;
        }
        let large = self.large.as_ref().context(
            "the oracle method learns its attention from many more labelled rows of the same task: give them with --large FILE",
        )?;
        note!("The oracle learns from {}", large.display());
        Ok(Some(read_answers(&self.reading, large)?.rows))
    }
}

/// A file's answers to one question.
pub fn read_answers(reading: &ReadOptions, path: &Path) -> Result<QuestionRows> {
    with_warnings(&Terminal::default(), |warnings| {
        let rows = reading.read_question(path, warnings)?;
        warnings.refuse_questions().map(|()| rows)
    })
}

/// Fills `sample` with a file's texts.
pub fn sample_texts(reading: &ReadOptions, path: &Path, mut sample: TextSample) -> Result<Vec<String>> {
    with_warnings(&Terminal::default(), |warnings| {
        for row in reading.for_texts().stream_rows(path, Needs::Text, warnings)? {
            sample.add(&row?.text);
        }
        Ok(sample.into_texts())
    })
}
