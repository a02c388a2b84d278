//! Fits a target task's classifier: R2A's encoder, fine-tuned under a new head whose attention is
//! drawn towards a target that the method chooses.

mod calibration;
mod fitted;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use r2a_shared::bundle::Bundle;
use r2a_shared::model::{Classifier, Dropout, Head, cosine_distance, values};
use serde::{Deserialize, Serialize};

pub use fitted::{Fitted, FittedInfo, Verdict};

use super::attend::{Highlighted, attend};
use super::document::{Document, Score, as_attention, count_marks, label_loss};
use super::sampling::{Batches, hold_out, shares};
use super::schedule::Schedule;
use super::supervised::{self, Trained};
use super::{Preset, Run};
use calibration::{Calibration, Sample};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Attention is drawn towards what R2A makes of each rationale
    R2a,
    /// Attention is drawn towards the rationale itself
    RaTrans,
    /// Labels alone; rationales are ignored
    Trans,
}

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub batch_size: usize,
    /// Weights for the attention term. The one with the best dev loss is kept.
    pub lambdas: Vec<f32>,
    pub schedule: Schedule,
    /// Whether a dev file also calibrates the probabilities.
    pub calibrate: bool,
}

impl Settings {
    pub fn new(preset: Preset) -> Self {
        match preset {
            Preset::Default => Self {
                batch_size: 20,
                lambdas: vec![1.0],
                calibrate: true,
                schedule: Schedule {
                    rate: 1e-3,
                    check_every: 20,
                    max_steps: Some(200),
                    patience: 4,
                    averaging: Some(0.04),
                },
            },
            Preset::Paper => Self {
                batch_size: 50,
                lambdas: vec![100.0, 10.0, 1.0, 0.1, 0.01],
                schedule: Schedule::PAPER,
                calibrate: false,
            },
        }
    }
}

/// What fitting settled on, and how it did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub steps: usize,
    pub lambda: f32,
    pub validation: Validation,
    pub dev: Option<Score>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    DevFile,
    /// A stratified fifth chose the steps; then the classifier was fitted again on everything.
    HeldOut,
    /// There were too few rows to hold any out.
    None,
}

#[derive(Clone, Copy)]
struct Dev<'a> {
    documents: &'a [Document],
    calibrates: bool,
}

pub struct Fit<'a> {
    pub bundle: &'a Bundle,
    pub method: Method,
    pub classes: usize,
    pub settings: &'a Settings,
    pub run: Run<'a>,
}

impl Fit<'_> {
    const STEPS_WITHOUT_DEV: usize = 100;

    pub fn fit(&self, train: &[Document], dev: Option<&[Document]>) -> Result<(Classifier, Outcome)> {
        self.check_rationales(train)?;
        let outcome = |steps, lambda, validation, dev| Outcome { steps, lambda, validation, dev };
        if let Some(documents) = dev {
            let seen: BTreeSet<_> = documents.iter().map(Document::class).collect();
            if self.settings.calibrate && seen.len() < self.classes {
                self.run
                    .progress
                    .note("The dev set lacks a class, so the probabilities are not calibrated on it");
            }
            let dev = Dev { documents, calibrates: self.settings.calibrate && seen.len() == self.classes };
            let (mut best, lambda) = self.search(train, dev)?;
            let (_, Calibration { scale, biases }) = self.calibrate(&best.model, dev);
            let biases: Vec<_> = biases.into_iter().map(|bias| bias as f32).collect();
            best.model.head = best.model.head.calibrated(scale as f32, &biases);
            return Ok((best.model, outcome(best.steps, lambda, Validation::DevFile, best.dev)));
        }
        let (kept, held_out) = hold_out(train, 0.2, &mut self.run.random("dev", 0));
        let outcome = if held_out.is_empty() {
            let steps = self.settings.schedule.max_steps.unwrap_or(usize::MAX).min(Self::STEPS_WITHOUT_DEV);
            self.run.progress.note(&format!(
                "No dev set, and too few rows to hold any out: training for {steps} steps, unchecked"
            ));
            outcome(steps, self.lambdas()[self.lambdas().len() / 2], Validation::None, None)
        } else {
            let (count, total) = (held_out.len(), train.len());
            self.run.progress.note(&format!(
                "No dev set: holding out {count} of {total} rows, stratified, to choose the number of steps, then fitting on all"
            ));
            let (best, lambda) = self.search(&kept, Dev { documents: &held_out, calibrates: false })?;
            outcome(best.steps, lambda, Validation::HeldOut, best.dev)
        };
        let schedule = Schedule { max_steps: Some(outcome.steps), ..self.settings.schedule };
        Ok((self.train(train, None, outcome.lambda, &schedule)?.model, outcome))
    }

    fn check_rationales(&self, train: &[Document]) -> Result<()> {
        let lacking = train.iter().filter(|document| !is_highlighted(document)).count();
        if self.method != Method::Trans && lacking > 0 {
            let total = train.len();
            ensure!(
                lacking < total,
                "this method needs rationales, and none of the {total} training rows has a highlight; use --method trans"
            );
            self.run.progress.note(&format!(
                "{lacking} of {total} training rows have no highlight: only their labels are used"
            ));
        }
        Ok(())
    }

    fn lambdas(&self) -> &[f32] {
        if self.method == Method::Trans { &[0.0] } else { &self.settings.lambdas }
    }

    fn search(&self, train: &[Document], dev: Dev) -> Result<(Trained<Classifier>, f32)> {
        let attempt =
            |&lambda: &f32| Ok((self.train(train, Some(dev), lambda, &self.settings.schedule)?, lambda));
        let attempts = self.lambdas().iter().map(attempt).collect::<Result<Vec<_>>>()?;
        let loss = |(trained, _): &(Trained<Classifier>, f32)| trained.dev.map_or(f32::MAX, |dev| dev.loss);
        Ok(attempts.into_iter().min_by(|a, b| loss(a).total_cmp(&loss(b))).expect("there is a lambda"))
    }

    /// The model's logits on the dev set, and the calibration that goes with them.
    fn calibrate(&self, model: &Classifier, dev: Dev) -> (Vec<Sample>, Calibration) {
        let mut samples = Vec::new();
        for (documents, _) in shares(dev.documents) {
            let batch = self.run.batch(&documents, &mut Dropout::off());
            let logits = values(model.forward(&batch, &mut Dropout::off()).logits);
            let rows = logits.chunks(self.classes).zip(documents.into_iter().flat_map(Document::class));
            samples.extend(rows.map(|(logits, class)| Sample { logits: logits.into(), class }));
        }
        let calibration = if dev.calibrates {
            Calibration::fit(&samples, self.classes)
        } else {
            Calibration::identity(self.classes)
        };
        (samples, calibration)
    }

    /// Each document's attention target. It is zero, and so pulls nowhere, without a highlight.
    fn targets(&self, train: &[Document]) -> Vec<Vec<f32>> {
        let targets: Vec<_> = match self.method {
            Method::R2a => {
                let counts = count_marks(train, &self.run.lexicon.tokenizer);
                let texts = train.iter().map(|document| Highlighted {
                    ids: &document.ids,
                    marks: document.marks_or_none(),
                    frequencies: counts.frequencies(&document.ids),
                });
                attend(self.bundle, texts).collect()
            }
            Method::RaTrans | Method::Trans => train.iter().map(Document::rationale_weights).collect(),
        };
        let if_highlighted = |(target, document): (Vec<f32>, _)| {
            if is_highlighted(document) { target } else { vec![0.0; target.len()] }
        };
        targets.into_iter().zip(train).map(if_highlighted).collect()
    }

    fn train(
        &self,
        train: &[Document],
        dev: Option<Dev>,
        lambda: f32,
        schedule: &Schedule,
    ) -> Result<Trained<Classifier>> {
        let run = self.run;
        let examples: Vec<_> = train.iter().zip(self.targets(train)).collect();
        let mut batches = Batches::new(run.seed, "classifier", train.len(), self.settings.batch_size);
        let loss = |model: &Classifier, step| {
            let mut dropout = Dropout::on(run.random("dropout", step));
            let (documents, targets): (Vec<_>, Vec<_>) = batches
                .pick(step, &examples)
                .into_iter()
                .map(|(document, target)| (*document, target))
                .unzip();
            let prediction = model.forward(&run.batch(&documents, &mut dropout), &mut dropout);
            let loss = label_loss(prediction.logits, &documents);
            if lambda > 0.0 {
                loss + cosine_distance(prediction.attention, as_attention(&targets, run.device)) * lambda
            } else {
                loss
            }
        };
        let evaluate = |model: &Classifier| {
            let (samples, calibration) = self.calibrate(model, dev?);
            Some(calibration.score(&samples))
        };
        let model = Classifier {
            encoder: self.bundle.model.encoder.clone(),
            head: Head::new(self.classes, &mut run.init("head")),
        };
        run.progress
            .begin(&format!("classifier on {} rows, lambda {lambda}", train.len()), schedule.max_steps);
        supervised::train(model, schedule, run.progress, loss, evaluate)
    }
}

fn is_highlighted(document: &Document) -> bool {
    document.marks.as_ref().is_some_and(|marks| marks.contains(&true))
}
