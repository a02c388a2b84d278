//! How a bundle is made: the flags of `r2a train`, which are also an experiment's `[train]` table.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::Device;
use r2a_files as files;
use r2a_formats::{Needs, Row, Split, TaskFiles, Warnings, stream_rows};
use r2a_shared::bundle::{Bundle, BundleInfo};
use r2a_shared::lexicon::Lexicon;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::device::Compute;
use crate::document::tokenize;
use crate::progress::{Progress, Silent, with_warnings};
use crate::restaurants::CREDIT_FILE;
use crate::source::{self, Settings, SourceTask};
use crate::{LearnError, Preset, Run, fingerprint, rationalizer, vectors};

/// The sources and settings of a bundle.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    /// A folder for each source task, with train.jsonl and, if there is one, dev.jsonl (or .jsonl.gz); or the start of a paper's file names, such as source/beer0
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR", required = true, num_args = 1..))]
    pub source: Vec<PathBuf>,
    /// Train on each source's large.jsonl, less a held-out tenth, and not on its train and dev files
    #[cfg_attr(feature = "clap", arg(long))]
    large: bool,
    /// Text from the target domain, for the language-model and Wasserstein losses
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    unlabelled: Option<PathBuf>,
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    preset: Preset,
    /// Read this task's labels as ratings even if all are whole numbers
    #[cfg_attr(feature = "clap", arg(long, value_name = "TASK"))]
    regression: Vec<String>,
    /// Take word vectors from a fastText or GloVe text file, or an uncased BERT-family model (a hub name or a folder), not from the built-in bundle
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE|MODEL"))]
    vectors: Option<String>,
    /// How many of a vector file's first words to keep [default: 50000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", requires = "vectors"))]
    vector_words: Option<NonZeroUsize>,
    /// A credit to store in the bundle, beside each source's CREDIT.txt
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    credit: Vec<String>,
    /// The most updates of R2A [default: 1000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    updates: Option<NonZeroUsize>,
    /// Updates between dev checks, and so between checkpoints [default: 100]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    check_every: Option<NonZeroUsize>,
    /// The most training steps for each task's machine rationales [default: 700]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    rationale_steps: Option<NonZeroUsize>,
    /// Weight of the attention loss; 0 switches it off [default: 0.01]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W"))]
    attention_weight: Option<f32>,
    /// Weight of the language-model loss; 0 switches it off [default: 0.1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W"))]
    lm_weight: Option<f32>,
    /// Weight of the Wasserstein loss; 0 switches it off [default: 0.01 with --unlabelled]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W"))]
    wasserstein_weight: Option<f32>,
    /// Weight of the consistency loss; 0 switches it off [default: 0.01]
    #[cfg_attr(feature = "clap", arg(long, value_name = "W"))]
    consistency_weight: Option<f32>,
}

/// A recipe with its rows read.
pub struct RecipeData {
    recipe: Recipe,
    settings: Settings,
    pub sources: Vec<Source>,
    unlabelled: Vec<Row>,
    credits: Vec<String>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// A source task's rows.
#[derive(serde::Serialize)]
pub struct Source {
    name: String,
    pub train: Vec<Row>,
    dev: Option<Vec<Row>>,
}

impl Recipe {
    /// The defaults, but that a shorter run keeps their ten dev checks and shortens the rationales' training too.
    pub fn of_tasks(source: Vec<PathBuf>, unlabelled: Option<PathBuf>, updates: Option<u32>) -> Self {
        let short = updates.filter(|&updates| updates < 1000).map(|updates| updates as usize);
        Self {
            source,
            unlabelled,
            updates: updates.and_then(|updates| NonZeroUsize::new(updates as usize)),
            check_every: short.and_then(|updates| NonZeroUsize::new(updates.div_ceil(10))),
            rationale_steps: short.and_then(|updates| NonZeroUsize::new((7 * updates).div_ceil(10))),
            ..Self::default()
        }
    }

    /// Takes its paths to be relative to `folder`.
    pub fn under(mut self, folder: &Path) -> Self {
        self.source.iter_mut().chain(&mut self.unlabelled).for_each(|path| *path = folder.join(&path));
        if let Some(vectors) = self.vectors.as_mut().filter(|vectors| folder.join(vectors).exists()) {
            *vectors = folder.join(&vectors).to_string_lossy().into();
        }
        self
    }

    pub fn read(&self, progress: &dyn Progress) -> Result<RecipeData> {
        with_warnings(progress, |warnings| self.read_files(warnings))
    }

    fn read_files(&self, warnings: &Warnings) -> Result<RecipeData> {
        let settings = self.settings()?;
        ensure!(!self.source.is_empty(), "a bundle needs a source task other than the target");
        let mut sources = Vec::<Source>::new();
        let mut credits = self.credit.clone();
        let mut files: Vec<_> =
            self.unlabelled.iter().cloned().chain(self.vectors.iter().map(Into::into)).collect();
        for path in &self.source {
            let task = TaskFiles::open(path)?;
            ensure!(
                sources.iter().all(|source| source.name != task.name),
                "two source folders are named {}; a task takes its folder's name",
                task.name
            );
            let (train, dev) = match self.large {
                true => (task.required_rows(Split::Large, warnings)?, None),
                false => (task.required_rows(Split::Train, warnings)?, task.rows(Split::Dev, warnings)?),
            };
            files.extend(dev.iter().chain([&train]).map(|rows| rows[0].place.file.to_path_buf()));
            sources.push(Source { name: task.name, train, dev });
            let credit = path.join(CREDIT_FILE);
            if credit.exists() {
                credits.push(files::read_text(&credit)?.trim().into());
            }
        }
        credits.sort();
        credits.dedup();
        let names: Vec<_> = sources.iter().map(|source| &source.name).collect();
        if let Some(unknown) = self.regression.iter().find(|name| !names.contains(name)) {
            let known = names.into_iter().cloned().collect();
            bail!(LearnError::UnknownRegressionTask { name: unknown.clone(), known });
        }
        let unlabelled =
            self.unlabelled.as_ref().map(|path| stream_rows(path, Needs::Text, warnings)?.collect());
        let unlabelled = unlabelled.transpose()?.unwrap_or_default();
        Ok(RecipeData { recipe: self.clone(), settings, sources, unlabelled, credits, files })
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::new(self.preset, self.unlabelled.is_some());
        let Settings { weights, schedule, rationalizer, .. } = &mut settings;
        for (weight, given) in [
            (&mut weights.attention, self.attention_weight),
            (&mut weights.language_model, self.lm_weight),
            (&mut weights.wasserstein, self.wasserstein_weight),
            (&mut weights.consistency, self.consistency_weight),
        ] {
            *weight = given.unwrap_or(*weight);
            ensure!((0.0..=1000.0).contains(weight), "a loss's weight is from 0 to 1000, not {weight}");
        }
        schedule.max_steps = self.updates.map(usize::from).or(schedule.max_steps);
        schedule.check_every = self.check_every.map_or(schedule.check_every, usize::from);
        rationalizer.max_steps = self.rationale_steps.map(usize::from).or(rationalizer.max_steps);
        ensure!(weights.wasserstein == 0.0 || self.unlabelled.is_some(), LearnError::NoUnlabelledText);
        Ok(settings)
    }
}

impl RecipeData {
    pub fn fingerprint(&self, seed: u64) -> String {
        let Recipe { regression, vectors, vector_words, .. } = &self.recipe;
        // A file of vectors can be gigabytes, so its size and date stand for it.
        let file = vectors.as_ref().and_then(|vectors| fs::metadata(vectors).ok());
        let vectors = (vectors, file.map(|file| (file.len(), file.modified().ok(), vector_words)));
        fingerprint(&(
            &self.sources,
            &self.unlabelled,
            self.settings,
            regression,
            vectors,
            &self.credits,
            seed,
        ))
    }

    /// Trains the bundle and writes it to `out`, resuming from `out.checkpoint` if that exists.
    pub fn train(&self, out: &Path, compute: &Compute, seed: u64, progress: &dyn Progress) -> Result<Bundle> {
        let (settings, (lexicon, vectors_credit)) = (&self.settings, self.lexicon(progress)?);
        let run = Run::new(&lexicon, compute, seed, progress);
        let (mut tasks, unlabelled) = self.tokenize(run)?;
        let checkpoint = out.with_added_extension("checkpoint");
        let (model, dev) = source::train(&mut tasks, unlabelled, settings, &checkpoint, run)?;
        let training = json!({
            "seed": seed,
            "device": compute.description,
            "settings": settings,
            "unlabelled_texts": self.unlabelled.len(),
            "dev": dev,
        });
        let tasks = tasks.into_iter().map(|task| task.about).collect();
        let info = BundleInfo { tasks, vectors_credit, data_credits: self.credits.clone(), training };
        let bundle = Bundle { info, lexicon, model };
        files::write_whole(out, &bundle.to_bytes())?;
        fs::remove_file(&checkpoint).with_context(|| format!("cannot remove {}", checkpoint.display()))?;
        progress.note(&format!("Wrote {}, as it was at update {}", out.display(), dev.update));
        Ok(bundle)
    }

    /// The seconds that each of the recipe's updates takes. Nothing is kept.
    pub fn time_updates(&self, compute: &Compute, seed: u64) -> Result<Vec<f64>> {
        let (lexicon, _) = self.lexicon(&Silent)?;
        let run = Run::new(&lexicon, compute, seed, &Silent);
        let (tasks, unlabelled) = self.tokenize(run)?;
        Ok(source::time_updates(&tasks, unlabelled, &self.settings, run)?.0)
    }

    fn tokenize(&self, run: Run) -> Result<(Vec<SourceTask>, Vec<Vec<u32>>)> {
        let settings = &self.settings;
        let task = |Source { name, train, dev }: &Source| {
            SourceTask::new(name, train, dev.as_deref(), self.recipe.regression.contains(name), run)
        };
        let tasks = self.sources.iter().map(task).collect::<Result<Vec<_>>>()?;
        let unlabelled: Vec<_> = self
            .unlabelled
            .par_iter()
            .map(|row| Ok(tokenize(row, &run.lexicon.tokenizer)?.ids))
            .collect::<Result<_>>()?;
        if let Some(path) = &self.recipe.unlabelled {
            ensure!(
                unlabelled.iter().any(|text| !text.is_empty()),
                "every text in {} is empty",
                path.display()
            );
        }
        run.warn_of_unknown_words(tasks.iter().flat_map(|task| &task.train).map(|text| &text.ids[..]));
        let source_lengths = tasks.iter().flat_map(SourceTask::documents).map(|text| text.ids.len());
        let target_lengths =
            unlabelled.iter().map(|text| text.len().min(settings.target_pieces.unwrap_or(usize::MAX)));
        run.capacity
            .check(source_lengths.chain(target_lengths), settings.batch_size.max(rationalizer::BATCH_SIZE))?;
        Ok((tasks, unlabelled))
    }

    fn lexicon(&self, progress: &dyn Progress) -> Result<(Lexicon, String)> {
        let Some(origin) = &self.recipe.vectors else {
            let (bundle, _) = crate::model_file::open_bundle(None, &Device::flex())?;
            return Ok((bundle.lexicon, bundle.info.vectors_credit));
        };
        let path = Path::new(origin);
        let lexicon = if path.is_file() || vectors::file::is_named_so(path) {
            vectors::file::lexicon_of(
                path,
                self.recipe.vector_words.map_or(vectors::file::COMMON_WORDS, usize::from),
            )
        } else {
            vectors::model::lexicon_of(origin, progress)
        };
        let lexicon = lexicon.with_context(|| format!("cannot take word vectors from {origin}"))?;
        Ok((lexicon, vectors::credit(origin)))
    }
}
