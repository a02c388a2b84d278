//! Chooses among a method's settings, on a dev set or by cross-validation.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::auto::Choice;
use super::calibration::{Calibration, Sample};
use super::{Example, Fit, Learner, Model, Setting, Stop};
use crate::device::Capacity;
use crate::sampling::{folds, inference_batches, split_off};
use crate::score::Score;

const STEPS_UNCHECKED: usize = 100;

/// What fitting settled on, and how it did on the rows that made the choice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(default)]
    pub setting: Setting,
    /// Zero for a method that does not train in steps.
    pub steps: usize,
    pub validation: Validation,
    pub dev: Option<Score>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auto: Option<Choice>,
}

/// Which rows chose the setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    DevFile,
    /// Then the classifier was fitted again on everything.
    CrossValidation,
    /// On a stratified part of the training rows, which it did not learn from.
    HeldOut,
    /// There were too few rows to hold any out.
    None,
}

impl Outcome {
    /// What `auto` chose and why. Other methods have no lines.
    pub fn explanation(&self) -> Vec<String> {
        let Some(choice) = &self.auto else { return Vec::new() };
        let rows = match self.validation {
            Validation::DevFile => "on the dev rows",
            Validation::CrossValidation => "in cross-validation",
            Validation::HeldOut | Validation::None => "on held-out rows",
        };
        let reason = match self.dev {
            Some(score) => format!("auto weighed its candidates {rows}, and chose this mix ({score}):"),
            None => "auto had too few rows to hold any out, so this mix is unchecked:".into(),
        };
        [reason].into_iter().chain(choice.lines()).collect()
    }
}

/// Rows that are kept out of training, and how a model is scored on them.
#[derive(Clone, Copy)]
pub struct Dev<'a> {
    examples: &'a [&'a Example],
    classes: usize,
    capacity: Capacity,
    calibrates: bool,
    /// A linear model's scores may be of any size. A network's are already log-odds.
    rescales: bool,
}

impl<'a> Dev<'a> {
    pub fn new(fit: Fit, examples: &'a [&'a Example]) -> Self {
        let classes = fit.classes.len();
        let seen = examples.iter().map(|example| example.class);
        let calibrates = fit.plan.calibrates && seen.collect::<BTreeSet<_>>().len() == classes;
        Self {
            examples,
            classes,
            capacity: fit.compute.capacity,
            calibrates,
            rescales: !fit.plan.method.is_neural(),
        }
    }

    /// The score that `model` has once it is calibrated.
    pub(super) fn score(self, model: &dyn Model) -> Score {
        self.calibrate(&self.samples(model)).1
    }

    fn samples(self, model: &dyn Model) -> Vec<Sample> {
        let batches = inference_batches(self.examples, |example| example.text.size());
        let read = |batch: Vec<&&Example>| -> Vec<_> {
            let texts: Vec<_> = batch.iter().map(|example| &example.text).collect();
            let outputs = model.read(&texts, &Calibration::identity(self.classes)).into_iter().zip(batch);
            outputs.map(|(output, example)| Sample { logits: output.logits, class: example.class }).collect()
        };
        self.capacity.map(batches, read).flatten().collect()
    }

    pub(super) fn calibrate(self, samples: &[Sample]) -> (Calibration, Score) {
        let start = if self.rescales {
            Calibration::to_unit_spread(samples)
        } else {
            Calibration::identity(self.classes)
        };
        let calibration = if self.calibrates { start.refined(samples) } else { start };
        let score = calibration.score(samples);
        (calibration, score)
    }
}

pub(super) struct Chosen {
    pub model: Box<dyn Model>,
    pub calibration: Calibration,
    pub outcome: Outcome,
    /// For each dev row, or else each training row that was held out, the logits before calibration.
    pub held_out: HeldOut,
}

type HeldOut = Vec<Option<Vec<f32>>>;

pub(super) fn select(
    fit: Fit,
    learner: &dyn Learner,
    train: &[&Example],
    dev: Option<&[&Example]>,
) -> Result<Chosen> {
    if let Some(examples) = dev {
        return on_dev(fit, learner, train, Dev::new(fit, examples));
    }
    let (calibration, outcome, held_out) = by_cross_validation(fit, learner, train)?;
    fit.progress.begin(&format!("{} on all {} rows", fit.plan.method, train.len()), None);
    let trained = learner.prepare(train)?(&outcome.setting, Stop::After(outcome.steps))?;
    Ok(Chosen {
        model: trained.model,
        calibration,
        outcome: Outcome { steps: trained.steps, ..outcome },
        held_out,
    })
}

fn on_dev(fit: Fit, learner: &dyn Learner, train: &[&Example], dev: Dev) -> Result<Chosen> {
    if fit.plan.calibrates && !dev.calibrates {
        fit.progress.note("The dev set lacks a class, so the probabilities are not calibrated on it");
    }
    let mut trainer = learner.prepare(train)?;
    let mut best = None::<(f32, Chosen)>;
    for setting in &fit.plan.settings {
        let trained = trainer(setting, Stop::AtBest(dev))?;
        let samples = dev.samples(&*trained.model);
        let (calibration, score) = dev.calibrate(&samples);
        fit.progress.note(&format!("{setting}: dev {score}"));
        if best.as_ref().is_none_or(|(loss, _)| score.loss < *loss) {
            let setting = setting.clone();
            let validation = Validation::DevFile;
            let outcome = Outcome { setting, steps: trained.steps, validation, dev: Some(score), auto: None };
            let held_out = samples.into_iter().map(|sample| Some(sample.logits)).collect();
            best = Some((score.loss, Chosen { model: trained.model, calibration, outcome, held_out }));
        }
    }
    Ok(best.expect("a plan has a setting").1)
}

fn by_cross_validation(
    fit: Fit,
    learner: &dyn Learner,
    train: &[&Example],
) -> Result<(Calibration, Outcome, HeldOut)> {
    let settings = &fit.plan.settings;
    let count = if fit.plan.method.is_neural() { 3 } else { 5 };
    let unchecked = |steps| {
        let outcome = Outcome {
            setting: fit.plan.middle.clone(),
            steps,
            validation: Validation::None,
            dev: None,
            auto: None,
        };
        Ok((Calibration::identity(fit.classes.len()), outcome, vec![None; train.len()]))
    };
    if !fit.plan.validates {
        return unchecked(fit.plan.schedule.max_steps.map_or(STEPS_UNCHECKED, |most| most.div_ceil(2)));
    }
    let items = train.iter().map(|example| (&example.key, example.class));
    let Some(fold_of) = folds(items, count, &mut fit.run().random("folds", 0)) else {
        let setting = &fit.plan.middle;
        fit.progress.note(&format!(
            "No dev set, and too few texts to cross-validate: fitting unchecked, with {setting}"
        ));
        return unchecked(fit.plan.schedule.max_steps.unwrap_or(usize::MAX).min(STEPS_UNCHECKED));
    };
    fit.progress
        .note(&format!("No dev set: choosing by {count}-fold cross-validation, then fitting on all rows"));
    // For each setting, every fold's held-out logits, and the sum of its steps.
    let mut pooled: Vec<_> = settings.iter().map(|_| (Vec::new(), 0)).collect();
    for fold in 0..count {
        let (kept, held_out) = split_off(train.iter().copied(), &fold_of, fold);
        // One fold is too small to calibrate on, so that waits until all are pooled.
        let dev = Dev { calibrates: false, ..Dev::new(fit, &held_out) };
        let mut trainer = learner.prepare(&kept)?;
        for (setting, (samples, steps)) in settings.iter().zip(&mut pooled) {
            let trained = trainer(setting, Stop::AtBest(dev))?;
            samples.extend(dev.samples(&*trained.model));
            *steps += trained.steps;
        }
    }
    // In the order in which they were pooled.
    let places: Vec<_> = (0..count).flat_map(|fold| split_off(0..train.len(), &fold_of, fold).1).collect();
    let rows: Vec<_> = places.iter().map(|&place| train[place]).collect();
    let judge = |(setting, (samples, steps)): (&Setting, (Vec<Sample>, usize))| {
        let (calibration, score) = Dev::new(fit, &rows).calibrate(&samples);
        fit.progress.note(&format!("{setting}: cross-validated {score}"));
        let steps = steps.div_ceil(count);
        let validation = Validation::CrossValidation;
        let outcome = Outcome { setting: setting.clone(), steps, validation, dev: Some(score), auto: None };
        (score.loss, calibration, outcome, samples)
    };
    let best = settings.iter().zip(pooled).map(judge).min_by(|a, b| a.0.total_cmp(&b.0));
    let ((_, calibration, outcome, samples), mut held_out) =
        (best.expect("a plan has a setting"), vec![None; train.len()]);
    places.into_iter().zip(samples).for_each(|(place, sample)| held_out[place] = Some(sample.logits));
    Ok((calibration, outcome, held_out))
}
