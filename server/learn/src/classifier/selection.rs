//! Chooses among a method's settings, on a dev set or by cross-validation.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::auto::Choice;
use super::calibration::Calibration;
use super::dev::{Dev, Logits, Scorer};
use super::example::one_per_text;
use super::held_out::HeldOut;
use super::{Example, Fit, Learner, Model, Setting, Stop, Trainer};
use crate::long_texts::piece_limit;
use crate::sampling::{folds, split_off};
use crate::score::Score;
use crate::supervised::Trained;

const STEPS_UNCHECKED: usize = 100;

/// What fitting settled on, and how it did on held-out texts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(default)]
    pub setting: Setting,
    /// Zero for a method that does not train in steps.
    pub steps: usize,
    pub validation: Validation,
    /// Each text is scored by choices that were made without it.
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
    /// On a stratified part of the training rows, before it learnt from those too.
    HeldOut,
    /// There were too few rows to hold any out.
    None,
}

impl Outcome {
    /// What `auto` chose, and with `has_scores` why. Other methods have no lines.
    pub fn explanation(&self, has_scores: bool) -> Vec<String> {
        let Some(choice) = &self.auto else { return Vec::new() };
        let rows = match self.validation {
            Validation::DevFile => "on the dev rows",
            Validation::CrossValidation => "in cross-validation",
            Validation::HeldOut | Validation::None => "on held-out rows",
        };
        let reason = match self.dev {
            Some(score) if has_scores => {
                format!("auto weighed its candidates {rows}, and chose this mix ({score}):")
            }
            Some(_) => format!("auto weighed its candidates {rows}, and chose this mix:"),
            None => "auto had too few rows to hold any out, so this mix is unchecked:".into(),
        };
        [reason].into_iter().chain(choice.lines(has_scores)).collect()
    }
}

pub(super) struct Chosen {
    pub model: Box<dyn Model>,
    pub calibration: Calibration,
    pub outcome: Outcome,
    /// For each dev text, or else each training text that is in a fold.
    pub held_out: Option<HeldOut>,
}

/// The training texts, dealt for cross-validation.
pub(super) struct Folds<'a> {
    /// Those that are in a fold, in the same order whatever the number of folds.
    pub texts: Vec<&'a Example>,
    text_folds: Vec<Option<usize>>,
    row_folds: Vec<Option<usize>>,
    /// As in [`HeldOut`].
    pub lone_classes: Vec<usize>,
}

impl<'a> Folds<'a> {
    /// `None` if there are too few texts.
    pub fn deal(fit: Fit, train: &[&'a Example], count: usize) -> Option<Self> {
        let texts = one_per_text(train);
        // A text's first entry decides its fold, so each is dealt by the class that most of its rows have.
        let items = texts.iter().chain(train).map(|example| (&example.key, example.class));
        let mut text_folds = folds(items, count, &mut fit.run().random("folds", 0))?;
        let row_folds = text_folds.split_off(texts.len());
        let (dealt, lone): (Vec<_>, Vec<_>) =
            texts.into_iter().zip(text_folds).partition(|(_, fold)| fold.is_some());
        let (texts, text_folds) = dealt.into_iter().unzip();
        Some(Self {
            texts,
            text_folds,
            row_folds,
            lone_classes: lone.iter().map(|(text, _)| text.class).collect(),
        })
    }

    /// Their places in `texts`.
    pub fn texts_in(&self, fold: usize) -> Vec<usize> {
        split_off(0..self.texts.len(), &self.text_folds, fold).1
    }
}

/// One model's logits for the texts that it was stopped by.
struct Run {
    /// Their places among all the held-out texts.
    texts: Vec<usize>,
    /// At each step that it could have been stopped at.
    checks: Vec<Logits>,
    /// At the step that it was.
    logits: Logits,
    steps: usize,
}

/// Each setting's runs, which between them cover the held-out texts.
struct Trials<'a> {
    texts: Vec<&'a Example>,
    runs: Vec<Vec<Run>>,
    /// For a choice of step.
    stopper: Scorer<'a>,
    /// For a choice of setting.
    scorer: Scorer<'a>,
}

impl<'a> Trials<'a> {
    fn new(fit: Fit<'a>, texts: Vec<&'a Example>, stopper: Scorer<'a>) -> Self {
        Self {
            texts,
            runs: fit.plan.settings.iter().map(|_| Vec::new()).collect(),
            stopper,
            scorer: Scorer::new(fit),
        }
    }

    /// Trains with the setting at this place, and stops by these texts.
    fn run(
        &mut self,
        fit: Fit,
        trainer: &mut Trainer,
        setting: usize,
        texts: Vec<usize>,
    ) -> Result<Box<dyn Model>> {
        let examples: Vec<_> = texts.iter().map(|&text| self.texts[text]).collect();
        let dev = Dev::new(fit, self.stopper, &examples);
        let Trained { model, steps, .. } = trainer(&fit.plan.settings[setting], Stop::AtBest(&dev))?;
        let logits = dev.logits(&*model);
        self.runs[setting].push(Run { texts, checks: dev.into_checks(), logits, steps });
        Ok(model)
    }

    /// A setting's logits for every text, calibrated and scored on those that are used. `pick` takes each run's.
    fn judge<'r>(
        &'r self,
        setting: usize,
        is_used: &[bool],
        pick: impl Fn(&'r Run) -> &'r Logits,
    ) -> (Calibration, Score, Logits) {
        let mut pooled: Vec<_> =
            self.runs[setting].iter().flat_map(|run| run.texts.iter().copied().zip(pick(run))).collect();
        pooled.sort_by_key(|(text, _)| *text);
        let used = pooled.iter().filter(|(text, _)| is_used[*text]);
        let (calibration, score) =
            self.scorer.calibrate(used.map(|&(text, logits)| (logits, self.texts[text].class)));
        let logits = pooled.iter().map(|(_, logits)| calibration.apply(logits)).collect();
        (calibration, score, logits)
    }

    /// With every text, and each run as it was stopped.
    fn judge_as_trained(&self, setting: usize) -> (Calibration, Score, Logits) {
        self.judge(setting, &vec![true; self.texts.len()], |run| &run.logits)
    }

    /// The logits that would have come of choosing the steps, the setting and the calibration on some of the texts.
    fn chosen_on(&self, is_used: &[bool]) -> Logits {
        let settings = (0..self.runs.len())
            .map(|setting| self.judge(setting, is_used, |run| self.best_check(run, is_used)));
        settings.min_by(|a, b| a.1.loss.total_cmp(&b.1.loss)).expect("a plan has a setting").2
    }

    fn best_check<'r>(&self, run: &'r Run, is_used: &[bool]) -> &'r Logits {
        let loss = |check: &Logits| {
            let used = check.iter().zip(&run.texts).filter(|(_, text)| is_used[**text]);
            self.stopper.calibrate(used.map(|(logits, &text)| (logits, self.texts[text].class))).1.loss
        };
        let checks = run.checks.iter().map(|check| (loss(check), check));
        checks.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&run.logits, |(_, check)| check)
    }

    fn conclude(
        &self,
        fit: Fit,
        setting: usize,
        lone_classes: Vec<usize>,
        validation: Validation,
    ) -> (Calibration, Outcome, Option<HeldOut>) {
        let (calibration, _, logits) = self.judge_as_trained(setting);
        let classes = self.texts.iter().map(|example| example.class).collect();
        let held_out =
            HeldOut { lone_classes, ..HeldOut::new(classes, logits, |_, is_used| self.chosen_on(is_used)) };
        let runs = &self.runs[setting];
        let outcome = Outcome {
            setting: fit.plan.settings[setting].clone(),
            steps: runs.iter().map(|run| run.steps).sum::<usize>().div_ceil(runs.len()),
            validation,
            dev: Some(held_out.score()),
            auto: None,
        };
        (calibration, outcome, Some(held_out))
    }
}

pub(super) fn select(
    fit: Fit,
    learner: &dyn Learner,
    train: &[&Example],
    dev: Option<&[&Example]>,
) -> Result<Chosen> {
    if let Some(dev) = dev {
        return on_dev(fit, learner, train, dev);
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

/// [`select`], for a network that reads pieces. It reads only the beginning of a text that is far longer than the others.
pub(super) fn select_network(
    fit: Fit,
    learner: &dyn Learner,
    train: &[&Example],
    dev: Option<&[&Example]>,
) -> Result<Chosen> {
    let lengths = train.iter().chain(dev.unwrap_or_default()).map(|example| example.text.pieces.ids.len());
    let Some(limit) = piece_limit(lengths, fit.progress) else { return select(fit, learner, train, dev) };
    let [train, cut_dev] = [train, dev.unwrap_or_default()].map(|examples| {
        let mut examples: Vec<_> = examples.iter().copied().cloned().collect();
        examples.iter_mut().for_each(|example| example.truncate(limit));
        examples
    });
    let [train, cut_dev] = [&train, &cut_dev].map(|examples| examples.iter().collect::<Vec<_>>());
    select(fit, learner, &train, dev.and(Some(&cut_dev)))
}

fn on_dev(fit: Fit, learner: &dyn Learner, train: &[&Example], dev: &[&Example]) -> Result<Chosen> {
    let mut trials = Trials::new(fit, one_per_text(dev), Scorer::new(fit));
    if fit.plan.calibrates && !trials.scorer.has_every_class(trials.texts.iter().map(|example| example.class))
    {
        fit.progress.note("The dev set lacks a class, so the probabilities are not calibrated on it");
    }
    let mut trainer = learner.prepare(train)?;
    let mut best = None::<(f32, usize, Box<dyn Model>)>;
    for (place, setting) in fit.plan.settings.iter().enumerate() {
        let model = trials.run(fit, &mut trainer, place, (0..trials.texts.len()).collect())?;
        let loss = trials.judge_as_trained(place).1.loss;
        fit.progress.note(&format!("{setting}: dev loss {loss:.3}"));
        if best.as_ref().is_none_or(|(least, ..)| loss < *least) {
            best = Some((loss, place, model));
        }
    }
    let (_, setting, model) = best.expect("a plan has a setting");
    let (calibration, outcome, held_out) = trials.conclude(fit, setting, Vec::new(), Validation::DevFile);
    Ok(Chosen { model, calibration, outcome, held_out })
}

fn by_cross_validation(
    fit: Fit,
    learner: &dyn Learner,
    train: &[&Example],
) -> Result<(Calibration, Outcome, Option<HeldOut>)> {
    let count = if fit.plan.method.is_neural() { 3 } else { 5 };
    let unchecked = |steps| {
        let outcome = Outcome {
            setting: fit.plan.middle.clone(),
            steps,
            validation: Validation::None,
            dev: None,
            auto: None,
        };
        Ok((Calibration::identity(fit.classes.len()), outcome, None))
    };
    if !fit.plan.validates {
        return unchecked(fit.plan.schedule.max_steps.map_or(STEPS_UNCHECKED, |most| most.div_ceil(2)));
    }
    let Some(folds) = Folds::deal(fit, train, count) else {
        let setting = &fit.plan.middle;
        fit.progress.note(&format!(
            "No dev set, and too few texts to cross-validate: fitting unchecked, with {setting}"
        ));
        return unchecked(fit.plan.schedule.max_steps.unwrap_or(usize::MAX).min(STEPS_UNCHECKED));
    };
    fit.progress
        .note(&format!("No dev set: choosing by {count}-fold cross-validation, then fitting on all rows"));
    // One fold is too small to calibrate on, so that waits until all are pooled.
    let mut stopper = Scorer::new(fit);
    stopper.calibrates = false;
    let mut trials = Trials::new(fit, folds.texts.clone(), stopper);
    for fold in 0..count {
        let kept = split_off(train.iter().copied(), &folds.row_folds, fold).0;
        let mut trainer = learner.prepare(&kept)?;
        for setting in 0..fit.plan.settings.len() {
            trials.run(fit, &mut trainer, setting, folds.texts_in(fold))?;
        }
    }
    let loss = |(place, setting): (usize, &Setting)| {
        let loss = trials.judge_as_trained(place).1.loss;
        fit.progress.note(&format!("{setting}: cross-validated loss {loss:.3}"));
        (loss, place)
    };
    let best = fit.plan.settings.iter().enumerate().map(loss).min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(trials.conclude(
        fit,
        best.expect("a plan has a setting").1,
        folds.lone_classes,
        Validation::CrossValidation,
    ))
}
