//! Does an experiment's slow work, each piece at most once: bundles, oracles and fits.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use r2a_formats::Row;
use r2a_learn::classifier::oracle::Oracle;
use r2a_learn::classifier::{Classification, Example, Outcome, open_encoders};
use r2a_learn::device::Compute;
use r2a_learn::document::class_of;
use r2a_learn::pretrained::{EncoderCache, Pin};
use r2a_learn::progress::{Progress, Quiet};
use r2a_learn::recipe::Recipe;
use r2a_learn::sampling::stratified_order;
use r2a_learn::{Classifier, FitOptions, Method, Runtime, Training, fingerprint};
use r2a_shared::api::Evaluation;
use r2a_shared::bundle::Bundle;
use r2a_shared::random::seeded;
use r2a_statistics::{Case, evaluate};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Arm;
use super::evidence::EvidenceScore;
use super::store::Store;
use super::task::Task;

pub struct Lab<'a> {
    pub compute: &'a Compute,
    /// Of the bundles and oracles, which all seeds of a fit share.
    pub seed: u64,
    pub progress: &'a dyn Progress,
    quiet: Quiet<'a>,
    encoder_cache: Rc<EncoderCache>,
    /// The task whose texts the encoder cache remembers.
    cached_task: RefCell<String>,
    pub(super) store: Store,
    /// For an experiment that trains none.
    given: Rc<HashedBundle>,
    trained: RefCell<Vec<(Recipe, Rc<HashedBundle>)>>,
    /// The fits that were asked for, and how many of them had to be run.
    tally: Cell<(usize, usize)>,
}

/// A bundle, and a hash of its file.
pub struct HashedBundle {
    pub bundle: Bundle,
    hash: String,
}

/// One fit, and how it did on the test set.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub seed: u64,
    pub rows: usize,
    /// In per cent.
    pub accuracy: f64,
    /// A 1 for each test text that it got right, and a 0 for each other.
    pub right: String,
    /// As `r2a evaluate` gives it.
    pub evaluation: Evaluation,
    /// If people have marked some test texts.
    pub evidence: Option<EvidenceScore>,
    /// The places of the rows that it learnt from, unless those are all.
    pub drawn: Option<Vec<usize>>,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub device: String,
    pub seconds: f64,
}

impl HashedBundle {
    fn open(path: Option<&Path>, compute: &Compute) -> Result<Rc<Self>> {
        let (bundle, bytes) = r2a_learn::model_file::open_bundle(path, &compute.device)?;
        Ok(Self { bundle, hash: hex::encode(Sha256::digest(bytes)) }.into())
    }
}

impl<'a> Lab<'a> {
    pub fn open(work: &Path, model: Option<&Path>, seed: u64, runtime: &'a Runtime) -> Result<Self> {
        let (compute, progress) = (&runtime.compute, runtime.progress);
        let given = HashedBundle::open(model, compute)?;
        let store = Store::open(work)?;
        Ok(Self {
            compute,
            seed,
            progress,
            quiet: Quiet(progress),
            encoder_cache: runtime.remembering().encoder_cache,
            cached_task: RefCell::default(),
            store,
            given,
            trained: RefCell::default(),
            tally: Cell::default(),
        })
    }

    /// How many fits were asked for, and how many of those were run and not just read back.
    pub fn tally(&self) -> (usize, usize) {
        self.tally.get()
    }

    pub(super) fn bundle(&self, arm: &Arm, task: &Task) -> Result<Rc<HashedBundle>> {
        let Some(recipe) = arm.recipe(task) else { return Ok(self.given.clone()) };
        if let Some((_, known)) = self.trained.borrow().iter().find(|(known, _)| *known == recipe) {
            return Ok(known.clone());
        }
        let data = recipe.read(self.progress)?;
        let path = self.store.path(&data.fingerprint(self.seed), "bundle");
        if !path.exists() {
            self.progress.note(&format!(
                "Training the bundle for {} on {}: {}",
                arm.name,
                task.name,
                path.display()
            ));
            data.train(&path, self.compute, self.seed, self.progress)?;
        }
        let known = HashedBundle::open(Some(&path), self.compute)?;
        self.trained.borrow_mut().push((recipe, known.clone()));
        Ok(known)
    }

    /// It passes on a fit's stages, but not its notes.
    pub(super) fn runtime(&self) -> Runtime<'_> {
        Runtime {
            compute: self.compute.clone(),
            progress: &self.quiet,
            encoder_cache: self.encoder_cache.clone(),
        }
    }

    /// The attention for each of the task's training rows, unless they come with it.
    pub(super) fn oracle_attention(
        &self,
        arm: &Arm,
        task: &Task,
        bundle: &Bundle,
    ) -> Result<Option<Vec<Vec<f32>>>> {
        let Some(large) = task.large.as_ref().filter(|_| !task.has_oracle_attention()) else {
            return Ok(None);
        };
        let plan = arm.options.plan(Method::Oracle, large.len())?;
        // It learns from scratch, so of the bundle only the word vectors matter.
        let first = bundle.lexicon.tokenizer.tokenize(&task.train[0].text)?;
        let vectors = (bundle.lexicon.embed(&first.ids), &bundle.info.vectors_credit);
        let key = ("oracle", Oracle::plan(&plan, large.len()), large, &task.train, vectors, self.seed);
        let learn = || {
            let training = Training { method: Method::Oracle, ..training(arm, task, bundle, self.seed) };
            let oracle = Oracle::learn(large, &task.train, &training, &self.runtime())?;
            oracle
                .dev
                .inspect(|dev| self.progress.note(&format!("The oracle for {}: held-out {dev}", task.name)));
            Ok(oracle)
        };
        Ok(Some(self.store.remembered(&key, learn)?.attention))
    }

    /// Fits `arm` to `size` of the `rows` with each seed. A seed's smaller sets lie within its larger ones.
    pub(super) fn trials(
        &self,
        arm: &Arm,
        task: &Task,
        rows: &[Row],
        size: usize,
        seeds: &[u64],
    ) -> Result<Vec<Trial>> {
        let known = self.bundle(arm, task)?;
        let (options, pins) = self.pin_models(arm, task, rows)?;
        let plan = options.plan(arm.method, size)?;
        let large = task.large.as_ref().filter(|_| arm.method.needs_oracle()).map(|large| (large, self.seed));
        let data = fingerprint(&(rows, &task.dev, &task.test, large, arm.rationales, arm.unlabelled));
        let models = pins.iter().fold(known.hash.clone(), |hash, pin| fingerprint(&(hash, pin)));
        let bundle = arm.method.is_neural().then_some(&models);
        // With no subset or folds to draw, some methods have no use for a seed.
        let is_fixed = !arm.method.is_random() && size == rows.len() && task.dev.is_some();
        let trial = |&seed: &u64| {
            let (asked, run) = self.tally.get();
            self.tally.set((asked + 1, run));
            let key = ("trial", &plan, &data, size, if is_fixed { 0 } else { seed }, bundle);
            let name = format!("{} on {}, {size} rows, seed {seed}", arm.name, task.name);
            let trial = self.store.remembered(&key, || {
                self.tally.set((asked + 1, run + 1));
                let trial = self.run_trial(arm, task, rows, size, &options, seed);
                let trial = trial.with_context(|| name.clone())?;
                let Trial { accuracy, outcome, seconds, .. } = &trial;
                let how = outcome
                    .auto
                    .as_ref()
                    .map_or(outcome.setting.to_string(), |choice| choice.lines(true).join("; "));
                self.progress.note(&format!("{name}: {accuracy:.1}% with {how}, in {seconds:.0} s"));
                Ok(trial)
            })?;
            Ok(Trial { seed, ..trial })
        };
        seeds.iter().map(trial).collect()
    }

    /// The arm's options with the same pretrained models for any part of `rows`, and those models.
    fn pin_models(&self, arm: &Arm, task: &Task, rows: &[Row]) -> Result<(FitOptions, Vec<Pin>)> {
        let Some(search) = arm.options.plan(arm.method, rows.len())?.search else {
            return Ok((arm.options.clone(), Vec::new()));
        };
        if self.cached_task.replace(task.name.clone()) != task.name {
            self.encoder_cache.forget();
        }
        let texts: Vec<_> = rows.iter().map(|row| row.text.as_str()).collect();
        let encoders =
            open_encoders(&search.pretrained, search.precision, &texts, &self.encoder_cache, self.progress)?;
        let pins: Vec<_> = encoders.iter().map(|encoder| encoder.pin.clone()).collect();
        let defaults = FitOptions::with_pretrained(pins.iter().map(Pin::model).collect());
        Ok((defaults.overridden(&arm.options), pins))
    }

    fn run_trial(
        &self,
        arm: &Arm,
        task: &Task,
        rows: &[Row],
        size: usize,
        options: &FitOptions,
        seed: u64,
    ) -> Result<Trial> {
        let bundle = &self.bundle(arm, task)?.bundle;
        let test = Example::all(&task.test, &task.classes, arm.method.tokenizer(bundle))?;
        self.compute.capacity.check(test.iter().map(|example| example.text.pieces.ids.len()), 1)?;
        let classes = rows.iter().map(|row| class_of(row, &task.classes)).collect::<Result<Vec<_>>>()?;
        let mut chosen = stratified_order(classes.into_iter(), &mut seeded(seed, "subset", 0));
        chosen.truncate(size);
        // In the file's order, so that all the rows give the classifier that `fit` does.
        chosen.sort_unstable();
        let mut train: Vec<_> = chosen.iter().map(|&place| rows[place].clone()).collect();
        if !arm.rationales {
            train.iter_mut().for_each(|row| row.rationales = None);
        }
        let oracle = if arm.method.needs_oracle() { self.oracle_attention(arm, task, bundle)? } else { None };
        let oracle: Option<Vec<_>> =
            oracle.map(|all| chosen.iter().map(|&place| all[place].clone()).collect());
        let unlabelled: Vec<_> = rows.iter().filter(|_| arm.unlabelled).map(|row| row.text.clone()).collect();
        let training = Training {
            options: options.clone(),
            unlabelled: &unlabelled,
            oracle_attention: oracle.as_deref(),
            ..training(arm, task, bundle, seed)
        };
        let start = Instant::now();
        let fitted = Classifier::fit(&train, &training, &self.runtime())?;
        let seconds = start.elapsed().as_secs_f64();
        let classifications: Vec<_> =
            fitted.predict_all(test.iter().map(|example| &example.text)).flatten().collect();
        let case = |(classification, example): (&Classification, &Example)| {
            Case::new(vec![example.class], &classification.probabilities, false)
        };
        let cases: Vec<_> = classifications.iter().zip(&test).map(case).collect();
        let right: String =
            cases.iter().map(|case| if case.people == case.classifier { '1' } else { '0' }).collect();
        let accuracy = 100.0 * right.matches('1').count() as f64 / right.len() as f64;
        Ok(Trial {
            seed,
            rows: size,
            accuracy,
            right,
            evaluation: evaluate(&task.classes.names(), &cases, false),
            evidence: EvidenceScore::of(&test, &classifications),
            drawn: (size < rows.len()).then_some(chosen),
            outcome: fitted.info.outcome,
            device: fitted.info.device,
            seconds,
        })
    }
}

/// How `arm` trains on any of the task's rows.
pub(super) fn training<'a>(arm: &Arm, task: &'a Task, bundle: &'a Bundle, seed: u64) -> Training<'a> {
    Training {
        method: arm.method,
        options: arm.options.clone(),
        dev: task.dev.as_deref(),
        classes: Some(&task.classes.labels),
        bundle: Some(bundle),
        seed,
        ..Training::default()
    }
}
