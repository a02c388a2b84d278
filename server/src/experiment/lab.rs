//! Does an experiment's slow work, each piece at most once: bundles, oracles and fits.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use r2a_formats::Row;
use r2a_learn::classifier::oracle::Oracle;
use r2a_learn::classifier::{Example, Fit, Method, Outcome, Plan};
use r2a_learn::device::Compute;
use r2a_learn::fingerprint;
use r2a_learn::pretrained::{EncoderCache, Pin};
use r2a_learn::progress::{Progress, Quiet};
use r2a_learn::recipe::Recipe;
use r2a_learn::sampling::stratified_order;
use r2a_shared::bundle::Bundle;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Arm;
use super::store::Store;
use super::task::Task;

pub struct Lab<'a> {
    pub compute: &'a Compute,
    /// Of the bundles and oracles, which all seeds of a fit share.
    pub seed: u64,
    pub progress: &'a dyn Progress,
    quiet: Quiet<'a>,
    encoder_cache: EncoderCache,
    /// The task whose sentences the encoder cache remembers.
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
    /// A 1 for each test row that it got right, and a 0 for each other.
    pub right: String,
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
    pub fn open(
        work: &Path,
        model: Option<&Path>,
        compute: &'a Compute,
        seed: u64,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (given, store) = (HashedBundle::open(model, compute)?, Store::open(work)?);
        Ok(Self {
            compute,
            seed,
            progress,
            quiet: Quiet(progress),
            encoder_cache: EncoderCache::new(&compute.device).remembering(),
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

    pub(super) fn fit<'b>(
        &'b self,
        plan: &'b Plan,
        task: &'b Task,
        bundle: &'b Bundle,
        seed: u64,
    ) -> Fit<'b> {
        Fit {
            plan,
            classes: &task.classes.labels,
            bundle,
            compute: self.compute,
            encoder_cache: &self.encoder_cache,
            seed,
            progress: &self.quiet,
        }
    }

    /// The task's training rows, each with oracle attention.
    pub(super) fn with_oracle(&self, arm: &Arm, task: &Task, bundle: &Bundle) -> Result<Vec<Example>> {
        let examples = |rows| Example::all(rows, &task.classes, Some(&bundle.lexicon.tokenizer));
        let mut train = examples(&task.train)?;
        if let Some(large) = task.large.as_ref().filter(|_| !task.has_oracle_attention()) {
            let plan = arm.options.plan(Method::Oracle, large.len())?;
            // It learns from scratch, so of the bundle only the word vectors matter.
            let vectors = (bundle.lexicon.embed(&train[0].text.pieces.ids), &bundle.info.vectors_credit);
            let key = ("oracle", Oracle::plan(&plan, large.len()), large, &task.train, vectors, self.seed);
            let learn = || {
                let oracle =
                    Oracle::learn(self.fit(&plan, task, bundle, self.seed), &examples(large)?, &train)?;
                oracle.dev.inspect(|dev| {
                    self.progress.note(&format!("The oracle for {}: held-out {dev}", task.name))
                });
                Ok(oracle)
            };
            self.store.remembered(&key, learn)?.attach(&mut train);
        }
        Ok(train)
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
        let (known, mut plan) = (self.bundle(arm, task)?, arm.options.plan(arm.method, size)?);
        let large =
            task.large.as_ref().filter(|_| arm.method == Method::Oracle).map(|large| (large, self.seed));
        let data = fingerprint(&(rows, &task.dev, &task.test, large, arm.rationales));
        let models = self
            .pin_models(&mut plan, task, rows)?
            .iter()
            .fold(known.hash.clone(), |hash, pin| fingerprint(&(hash, pin)));
        let bundle = arm.method.is_neural().then_some(&models);
        // With no subset or folds to draw, these two methods have no use for a seed.
        let is_fixed = matches!(arm.method, Method::Loglinear | Method::AnnotatorCrf)
            && size == rows.len()
            && task.dev.is_some();
        let trial = |&seed: &u64| {
            let (asked, run) = self.tally.get();
            self.tally.set((asked + 1, run));
            let key = ("trial", &plan, &data, size, if is_fixed { 0 } else { seed }, bundle);
            let name = format!("{} on {}, {size} rows, seed {seed}", arm.name, task.name);
            let trial = self.store.remembered(&key, || {
                self.tally.set((asked + 1, run + 1));
                let trial = self.run_trial(arm, task, rows, size, self.fit(&plan, task, &known.bundle, seed));
                let trial = trial.with_context(|| name.clone())?;
                let Trial { accuracy, outcome, seconds, .. } = &trial;
                let how = outcome
                    .auto
                    .as_ref()
                    .map_or(outcome.setting.to_string(), |choice| choice.lines().join("; "));
                self.progress.note(&format!("{name}: {accuracy:.1}% with {how}, in {seconds:.0} s"));
                Ok(trial)
            })?;
            Ok(Trial { seed, ..trial })
        };
        seeds.iter().map(trial).collect()
    }

    /// Gives `plan` the same pretrained models for any part of `rows`.
    fn pin_models(&self, plan: &mut Plan, task: &Task, rows: &[Row]) -> Result<Vec<Pin>> {
        let Some(search) = &mut plan.search else { return Ok(Vec::new()) };
        if self.cached_task.replace(task.name.clone()) != task.name {
            self.encoder_cache.forget();
        }
        let texts: Vec<_> = rows.iter().map(|row| row.text.as_str()).collect();
        let encoders = search.encoders(&texts, &self.encoder_cache, self.progress)?;
        if search.pretrained.is_empty() {
            search.pretrained = encoders.iter().map(|encoder| encoder.pin.name.clone()).collect();
        }
        Ok(encoders.iter().map(|encoder| encoder.pin.clone()).collect())
    }

    fn run_trial(&self, arm: &Arm, task: &Task, rows: &[Row], size: usize, fit: Fit) -> Result<Trial> {
        let mut all = if arm.method == Method::Oracle {
            self.with_oracle(arm, task, fit.bundle)?
        } else {
            fit.examples(rows)?
        };
        if !arm.rationales {
            all.iter_mut().for_each(|example| example.highlights = None);
        }
        let dev = task.dev.as_deref().map(|rows| fit.examples(rows)).transpose()?;
        let test = fit.examples(&task.test)?;
        self.compute.capacity.check(test.iter().map(|example| example.text.pieces.ids.len()), 1)?;
        let random = &mut r2a_shared::random::seeded(fit.seed, "subset", 0);
        let mut chosen = stratified_order(all.iter().map(|example| example.class), random);
        chosen.truncate(size);
        // In the file's order, so that all the rows give the classifier that `fit` does.
        chosen.sort_unstable();
        let train: Vec<_> = chosen.into_iter().map(|place| &all[place]).collect();
        let start = Instant::now();
        let fitted = fit.fit(&train, dev.as_ref().map(|dev| dev.iter().collect::<Vec<_>>()).as_deref())?;
        let seconds = start.elapsed().as_secs_f64();
        let classifications = fitted.predict_all(test.iter().map(|example| &example.text));
        let classes =
            classifications.map(|classification| classification.map(|classification| classification.class));
        let right: String = classes
            .zip(&test)
            .map(|(class, example)| if class == Some(example.class) { '1' } else { '0' })
            .collect();
        let accuracy = 100.0 * right.matches('1').count() as f64 / right.len() as f64;
        Ok(Trial {
            seed: fit.seed,
            rows: size,
            accuracy,
            right,
            outcome: fitted.info.outcome,
            device: fitted.info.device,
            seconds,
        })
    }
}
