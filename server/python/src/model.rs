//! A fitted classifier of one question.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use pyo3::prelude::*;
use r2a_formats::{Names, Place, Row};
use r2a_learn::classifier::ClassifierInfo;
use r2a_learn::model_file::{check_archive_output, open_bundle};
use r2a_learn::progress::Progress;
use r2a_learn::texts::TextSample;
use r2a_learn::{ClassifierSet, Distilling, QuestionClassifier, Runtime, Training};
use serde_json::json;

use crate::inputs::{Computing, Fitting, Reading, parse};
use crate::work::{Report, perform, raised};

const TEXTS_AT_ONCE: usize = 256;

#[pyclass(frozen, module = "r2a._native")]
pub struct Model(Arc<ClassifierSet>);

#[derive(Args)]
struct Distil {
    #[arg(long)]
    steps: Option<NonZeroUsize>,
    #[command(flatten)]
    computing: Computing,
}

fn sampled(mut sample: TextSample, texts: &[String]) -> Vec<String> {
    texts.iter().for_each(|text| sample.add(text));
    sample.into_texts()
}

impl Model {
    fn open(
        report: Report,
        question: Option<String>,
        flags: Vec<String>,
        load: impl FnOnce(&Runtime) -> Result<ClassifierSet> + Send + 'static,
    ) -> PyResult<Self> {
        let computing: Computing = parse(flags)?;
        perform(report, move |progress| {
            let set = load(&Runtime::new(computing.device.open()?, progress))?.only(question.as_deref())?;
            Names::new(&set.codebook())
                .question(None)
                .map_err(|cause| anyhow!("{cause}; give --question"))?;
            Ok(Self(set.into()))
        })
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn fit(
        report: Report,
        train: String,
        dev: Option<String>,
        unlabelled: Vec<String>,
        flags: Vec<String>,
    ) -> PyResult<Self> {
        let fitting: Fitting = parse(flags)?;
        perform(report, move |progress| {
            let train = fitting.reading.answers(train, "texts", progress)?;
            let dev = dev.map(|dev| fitting.reading.answers(dev, "dev", progress)).transpose()?;
            let unlabelled = &sampled(TextSample::default(), &unlabelled);
            fitting.run(progress, |training, runtime| {
                let training = Training { unlabelled, ..training };
                let fitted = QuestionClassifier::fit(&train, dev.as_ref(), &training, runtime)?;
                Ok(Self(ClassifierSet::new(vec![fitted], runtime).into()))
            })
        })
    }

    #[staticmethod]
    fn load(report: Report, path: PathBuf, question: Option<String>, flags: Vec<String>) -> PyResult<Self> {
        Self::open(report, question, flags, |runtime| ClassifierSet::load(&[path], runtime))
    }

    #[staticmethod]
    fn from_bytes(report: Report, bytes: Vec<u8>, flags: Vec<String>) -> PyResult<Self> {
        Self::open(report, None, flags, |runtime| ClassifierSet::from_files(&[bytes], runtime))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        check_archive_output::<ClassifierInfo>(&path, None::<&Path>)
            .and_then(|()| self.0.save(&path))
            .map_err(raised)
    }

    /// Its method, and its labels, both with their types and as a prediction names them.
    fn describe(&self) -> String {
        let question = &self.0.questions[0];
        json!({
            "method": question.parts[0].info.method.to_string(),
            "question": question.question().name,
            "labels": question.labels(),
            "names": question.labels().iter().map(ToString::to_string).collect::<Vec<_>>(),
            "any_of": question.subject.any_of.is_some(),
        })
        .to_string()
    }

    /// A line for each text. Without `words`, it has only the labels and their probabilities.
    fn predict(&self, report: Report, texts: Vec<String>, words: bool) -> PyResult<String> {
        let set = self.0.clone();
        perform(report, move |progress: &dyn Progress| {
            progress.begin("Predicting", Some(texts.len()));
            let file: Arc<Path> = Path::new("texts").into();
            let place = |number| Place { file: file.clone(), unit: "entry", number };
            let mut rows = texts.into_iter().zip(1..).map(|(text, number)| Row::new(&place(number), text));
            let mut lines = Vec::new();
            while let rows @ [_, ..] = &rows.by_ref().take(TEXTS_AT_ONCE).collect::<Vec<_>>()[..] {
                for mut prediction in set.predict_rows(&[0], rows)?.remove(0) {
                    if !words {
                        (prediction.tokens, prediction.attention) = Default::default();
                    }
                    lines.push(serde_json::to_string(&prediction)?);
                }
                progress.reached(lines.len());
            }
            Ok(lines.join("\n"))
        })
    }

    fn evaluate(&self, report: Report, rows: String) -> PyResult<String> {
        let set = self.0.clone();
        perform(report, move |progress| {
            let answers = Reading::default().answers(rows, "texts", progress)?;
            let evaluation = set.evaluate(answers, "the texts".as_ref(), progress)?;
            Ok(serde_json::to_string(&evaluation)?)
        })
    }

    fn distil(&self, report: Report, texts: Vec<String>, flags: Vec<String>) -> PyResult<Self> {
        let Distil { steps, computing } = parse(flags)?;
        let set = self.0.clone();
        perform(report, move |progress| {
            let texts = &sampled(TextSample::of(*Distilling::TEXTS.end()), &texts);
            let distilled = computing.device.falling_back(computing.device.open()?, progress, |compute| {
                let (bundle, _) = &open_bundle(computing.model.as_deref(), &compute.device)?;
                let runtime = &Runtime::new(compute, progress);
                // Distilling uses its teacher up.
                let teacher = ClassifierSet::from_files(&[set.to_bytes()], runtime)?;
                teacher.distil(
                    Distilling { texts, bundle, steps: steps.map(usize::from), seed: computing.seed },
                    runtime,
                )
            })?;
            distilled.agreement().iter().for_each(|lines| progress.note(&lines.join("\n  ")));
            Ok(Self(distilled.into()))
        })
    }
}
