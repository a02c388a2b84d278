//! Fits a target task's classifier. Each method is a `Definition`; what they share is the choice of
//! settings, the calibration and the file.

pub mod annotator;
mod attention;
mod auto;
mod calibration;
mod cnn;
mod definition;
mod dev;
mod distil;
mod evidence;
mod example;
mod held_out;
mod linear;
mod method;
pub mod oracle;
mod plan;
mod question;
mod scoring;
mod selection;
mod set;
mod setting;
mod trained;
mod training;

use anyhow::{Result, bail};
pub use attention::generated_attention;
pub use auto::{ModelSet, open_encoders};
pub(crate) use auto::{SENTIMENT, TOPICS, are_foreign};
use calibration::Calibration;
use dev::Dev;
pub use distil::{Distillation, Distilling};
pub(crate) use evidence::high_weight_mask;
pub use example::{Example, Text, classes_of, one_per_text, runs};
pub use method::{Method, NoRationales};
pub use plan::{FitOptions, Plan};
pub use question::{AnyOf, QuestionClassifier, Subject};
use r2a_formats::{Classes, Label, Row};
use r2a_shared::api::Evaluation;
use r2a_shared::archive::Writer;
use r2a_shared::bundle::Bundle;
use r2a_shared::text::Tokenizer;
use selection::Chosen;
pub use selection::{Outcome, Validation};
pub use set::ClassifierSet;
pub use setting::Setting;
pub use trained::{Classification, Classifier, ClassifierInfo};
pub use training::Training;

use super::Run;
use super::progress::Progress;
use super::schedule::Schedule;
use super::score::Score;
use super::supervised::Trained;
use crate::device::Compute;
use crate::pretrained::EncoderCache;

/// One way to make a classifier.
trait Learner {
    /// Does the work that all settings share.
    fn prepare<'a>(&'a self, train: &'a [&'a Example]) -> Result<Trainer<'a>>;
}

/// Trains a model with one setting.
type Trainer<'a> = Box<dyn FnMut(&Setting, Stop) -> Result<Trained<Box<dyn Model>>> + 'a>;

/// When a network stops training. The other methods run until they converge.
#[derive(Clone, Copy)]
enum Stop<'a> {
    AtBest(&'a Dev<'a>),
    After(usize),
}

impl<'a> Stop<'a> {
    fn dev(self) -> Option<&'a Dev<'a>> {
        match self {
            Self::AtBest(dev) => Some(dev),
            Self::After(_) => None,
        }
    }

    fn schedule(self, fit: Fit) -> Schedule {
        match self {
            Self::AtBest(_) => fit.plan.schedule,
            Self::After(steps) => Schedule { max_steps: Some(steps), ..fit.plan.schedule },
        }
    }
}

/// What a learner makes. It reads the text alone.
trait Model: Send + Sync {
    /// One batch of texts, none of them empty.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput>;

    fn write(&self, writer: &mut Writer);

    /// `None` for a model that reads whole words.
    fn tokenizer(&self) -> Option<&Tokenizer>;

    /// How far each word speaks for `class`, in a model that has one weight for a word.
    fn word_support(&self, _text: &Text, _class: usize) -> Option<Vec<f64>> {
        None
    }
}

struct ModelOutput {
    logits: Vec<f32>,
    /// By word, summing to 1.
    weights: Vec<f32>,
    /// Not for a class in which people highlight nothing.
    has_evidence: bool,
}

impl ModelOutput {
    fn new(logits: Vec<f32>, weights: Vec<f32>) -> Self {
        Self { logits, weights, has_evidence: true }
    }
}

#[derive(Clone, Copy)]
struct Fit<'a> {
    pub plan: &'a Plan,
    pub classes: &'a [Label],
    /// The mix that held-out texts are weighted to have, if not their own.
    pub class_shares: Option<&'a [f64]>,
    /// A sample of the texts, in a random order. Some may be among the training texts.
    pub unlabelled: &'a [Text],
    /// Each with its class.
    pub definitions: &'a [(usize, Text)],
    pub bundle: &'a Bundle,
    pub compute: &'a Compute,
    pub encoder_cache: &'a EncoderCache,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl<'a> Fit<'a> {
    /// The rows as this method reads them.
    fn examples(self, rows: &[Row]) -> Result<Vec<Example>> {
        Example::all(rows, &Classes::of(self.classes), self.plan.method.tokenizer(self.bundle))
    }

    /// Chooses a setting on `dev`, or else by cross-validation, and gives the classifier that has it.
    fn fit(self, train: &[&Example], dev: Option<&[&Example]>) -> Result<Classifier> {
        let method = self.plan.method;
        let highlighted = train.iter().filter(|example| example.is_highlighted()).count();
        if let Some(note) = method.check_rationales(highlighted, train.len())? {
            self.progress.note(&note);
        }
        if method.needs_oracle() && train.iter().any(|example| example.oracle.is_none()) {
            bail!("the oracle method needs oracle attention for every training row");
        }
        let pieces =
            train.iter().chain(dev.into_iter().flatten()).map(|example| example.text.pieces.ids.len());
        self.compute.capacity.check(pieces, self.plan.batch_size)?;
        // `auto` knows whether it will read those pieces.
        if method != Method::Auto {
            self.run().warn_of_unknown_words(train.iter().map(|example| &example.text.pieces.ids[..]));
        }
        let chosen = (method.definition().fit)(self, train, dev)?;
        let evaluation = chosen.held_out.as_ref().map(|held_out| held_out.evaluation(self.classes));
        if evaluation
            .as_ref()
            .zip(chosen.outcome.dev)
            .is_some_and(|(evaluation, score)| is_guessing(evaluation, score))
        {
            self.progress.note("warning: it has learnt nothing: on held-out texts, this classifier is no better than guessing");
        }
        let annotators = method.definition().profiles.map(|profiles| profiles(self, &chosen, train));
        let annotators = annotators.transpose()?.unwrap_or_default();
        let Chosen { model, calibration, outcome, .. } = chosen;
        let info = ClassifierInfo {
            method,
            classes: self.classes.into(),
            credits: if model.tokenizer().is_some() { self.bundle.info.credits() } else { Vec::new() },
            seed: self.seed,
            device: if method.is_neural() { self.compute.description.clone() } else { "CPU".into() },
            outcome,
            calibration: Some(calibration),
            annotators,
            distilled: None,
            evaluation,
        };
        Ok(Classifier { info, model, capacity: self.compute.capacity })
    }

    fn run(self) -> Run<'a> {
        Run::new(&self.bundle.lexicon, self.compute, self.seed, self.progress)
    }
}

/// Whether its labels are no better than chance, or neither they nor its probabilities beat the classes' own shares.
fn is_guessing(evaluation: &Evaluation, score: Score) -> bool {
    let shares = evaluation.classes.values().map(|class| class.support as f64 / evaluation.texts as f64);
    let entropy: f64 = shares.filter(|&share| share > 0.0).map(|share| -share * share.ln()).sum();
    let is_unproven =
        f64::from(score.loss) > 0.99 * entropy && evaluation.accuracy_interval[0] <= evaluation.baseline;
    entropy > 0.0 && (!evaluation.has_learnt || is_unproven)
}

/// Scales weights to sum to 1, or spreads that evenly if there are none.
fn normalized(mut weights: Vec<f32>) -> Vec<f32> {
    let total = weights.iter().sum::<f32>();
    let even = 1.0 / weights.len() as f32;
    weights.iter_mut().for_each(|weight| *weight = if total > 0.0 { *weight / total } else { even });
    weights
}
