use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::Device;
use clap::Args;
use r2a_shared::bundle::{Bundle, BundleInfo};
use r2a_shared::lexicon::Lexicon;
use rayon::prelude::*;
use serde_json::json;

use super::terminal::Terminal;
use super::{Computing, parse_weight, print_line};
use crate::data::restaurants::CREDIT_FILE;
use crate::data::{Needs, read_rows, stream_rows, vectors};
use crate::files;
use crate::learn::source::{self, Settings, SourceTask};
use crate::learn::{Preset, Run, rationalizer};

#[derive(Args)]
pub struct Train {
    /// A folder for each source task, with train.jsonl and, if there is one, dev.jsonl (or .jsonl.gz)
    #[arg(long, value_name = "DIR", required = true, num_args = 1..)]
    source: Vec<PathBuf>,
    /// Text from the target domain, for the language-model and Wasserstein losses
    #[arg(long, value_name = "FILE")]
    unlabelled: Option<PathBuf>,
    /// The bundle to write. An interrupted run resumes from BUNDLE.checkpoint
    #[arg(long, value_name = "BUNDLE")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t = Preset::Default)]
    preset: Preset,
    /// Read this task's labels as ratings even if all are whole numbers
    #[arg(long, value_name = "TASK")]
    regression: Vec<String>,
    /// Take word vectors from this uncased BERT-family model (a hub name or a folder), not from the built-in bundle
    #[arg(long, value_name = "MODEL")]
    vectors: Option<String>,
    /// A credit to store in the bundle, beside each source's CREDIT.txt
    #[arg(long, value_name = "TEXT")]
    credit: Vec<String>,
    /// The most updates of R2A [default: 1000]
    #[arg(long, value_name = "N")]
    updates: Option<NonZeroUsize>,
    /// Updates between dev checks, and so between checkpoints [default: 100]
    #[arg(long, value_name = "N")]
    check_every: Option<NonZeroUsize>,
    /// The most training steps for each task's machine rationales [default: 700]
    #[arg(long, value_name = "N")]
    rationale_steps: Option<NonZeroUsize>,
    /// Weight of the attention loss; 0 switches it off [default: 0.01]
    #[arg(long, value_name = "W", value_parser = parse_weight)]
    attention_weight: Option<f32>,
    /// Weight of the language-model loss; 0 switches it off [default: 0.1]
    #[arg(long, value_name = "W", value_parser = parse_weight)]
    lm_weight: Option<f32>,
    /// Weight of the Wasserstein loss; 0 switches it off [default: 0.01 with --unlabelled]
    #[arg(long, value_name = "W", value_parser = parse_weight)]
    wasserstein_weight: Option<f32>,
    /// Weight of the consistency loss; 0 switches it off [default: 0.01]
    #[arg(long, value_name = "W", value_parser = parse_weight)]
    consistency_weight: Option<f32>,
    #[command(flatten)]
    computing: Computing,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let (settings, names, data_credits) = (self.settings()?, self.task_names()?, self.credits()?);
        let splits =
            self.source.iter().flat_map(|folder| ["train", "dev"].map(|split| split_file(folder, split)));
        let inputs = splits.collect::<Result<Vec<_>>>()?;
        files::check_output(&self.out, inputs.iter().chain([&self.unlabelled]).flatten())?;
        let compute = self.computing.open()?;
        let (lexicon, vectors_credit) = self.lexicon()?;
        let terminal = Terminal::default();
        let run = Run {
            lexicon: &lexicon,
            device: &compute.device,
            seed: self.computing.seed,
            progress: &terminal,
        };
        let read_task = |(folder, name): (&PathBuf, &String)| {
            let train = split_file(folder, "train")?
                .with_context(|| format!("{} has no train.jsonl", folder.display()))?;
            let dev = split_file(folder, "dev")?.as_deref().map(read_rows).transpose()?;
            SourceTask::new(name, &read_rows(&train)?, dev.as_deref(), self.regression.contains(name), run)
        };
        let mut tasks = self.source.iter().zip(&names).map(read_task).collect::<Result<Vec<_>>>()?;
        let unlabelled = self
            .unlabelled
            .as_deref()
            .map(|path| read_unlabelled(path, &lexicon))
            .transpose()?
            .unwrap_or_default();
        let unlabelled_texts = unlabelled.len();
        let source_lengths = tasks.iter().flat_map(SourceTask::documents).map(|text| text.ids.len());
        let target_lengths =
            unlabelled.iter().map(|text| text.len().min(settings.target_pieces.unwrap_or(usize::MAX)));
        compute
            .capacity
            .check(source_lengths.chain(target_lengths), settings.batch_size.max(rationalizer::BATCH_SIZE))?;

        let checkpoint = self.out.with_added_extension("checkpoint");
        let (model, dev) = source::train(&mut tasks, unlabelled, &settings, &checkpoint, run)?;
        terminal.clear();
        let training = json!({
            "seed": run.seed,
            "device": compute.description,
            "settings": settings,
            "unlabelled_texts": unlabelled_texts,
            "dev": dev,
        });
        let tasks = tasks.into_iter().map(|task| task.about).collect();
        let bundle =
            Bundle { info: BundleInfo { tasks, vectors_credit, data_credits, training }, lexicon, model };
        files::write_whole(&self.out, &bundle.to_bytes())?;
        fs::remove_file(&checkpoint).with_context(|| format!("cannot remove {}", checkpoint.display()))?;
        eprintln!("Wrote {}, as it was at update {}", self.out.display(), dev.update);
        print_line(&bundle.info)
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::new(self.preset, self.unlabelled.is_some());
        let Settings { weights, schedule, rationalizer, .. } = &mut settings;
        weights.attention = self.attention_weight.unwrap_or(weights.attention);
        weights.language_model = self.lm_weight.unwrap_or(weights.language_model);
        weights.wasserstein = self.wasserstein_weight.unwrap_or(weights.wasserstein);
        weights.consistency = self.consistency_weight.unwrap_or(weights.consistency);
        schedule.max_steps = self.updates.map(usize::from).or(schedule.max_steps);
        schedule.check_every = self.check_every.map_or(schedule.check_every, usize::from);
        rationalizer.max_steps = self.rationale_steps.map(usize::from).or(rationalizer.max_steps);
        ensure!(
            weights.wasserstein == 0.0 || self.unlabelled.is_some(),
            "the Wasserstein loss needs --unlabelled text"
        );
        Ok(settings)
    }

    /// A task is named after its folder.
    fn task_names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for folder in &self.source {
            ensure!(folder.is_dir(), "the source {} is not a folder", folder.display());
            let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
            ensure!(
                !names.contains(&name),
                "two source folders are named {name}; a task takes its folder's name"
            );
            names.push(name);
        }
        if let Some(unknown) = self.regression.iter().find(|name| !names.contains(name)) {
            bail!("--regression {unknown} names no source task; they are {names:?}");
        }
        Ok(names)
    }

    fn credits(&self) -> Result<Vec<String>> {
        let mut credits = self.credit.clone();
        for path in self.source.iter().map(|folder| folder.join(CREDIT_FILE)).filter(|path| path.exists()) {
            let credit =
                fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            credits.push(credit.trim().into());
        }
        credits.sort();
        credits.dedup();
        Ok(credits)
    }

    fn lexicon(&self) -> Result<(Lexicon, String)> {
        let Some(model) = &self.vectors else {
            let (bundle, _) = files::open_bundle(None, &Device::flex())?;
            return Ok((bundle.lexicon, bundle.info.vectors_credit));
        };
        let lexicon =
            vectors::lexicon_of(model).with_context(|| format!("cannot take word vectors from {model}"))?;
        // A page shows the credit, so a folder's place on the disk stays out of it.
        let folder = Path::new(model)
            .canonicalize()
            .ok()
            .and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
        Ok((
            lexicon,
            format!("Vocabulary and word vectors: derived from {}.", folder.as_ref().unwrap_or(model)),
        ))
    }
}

/// The folder's file for a split, whatever the case of its name.
fn split_file(folder: &Path, split: &str) -> Result<Option<PathBuf>> {
    let names = [format!("{split}.jsonl"), format!("{split}.jsonl.gz")];
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        if names.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name)) {
            found.push(entry.path());
        }
    }
    ensure!(found.len() < 2, "{} has more than one {split} file; keep one", folder.display());
    Ok(found.pop())
}

fn read_unlabelled(path: &Path, lexicon: &Lexicon) -> Result<Vec<Vec<u32>>> {
    let rows: Vec<_> = stream_rows(path, Needs::Text)?.collect::<Result<_>>()?;
    let texts: Vec<_> =
        rows.par_iter().map(|row| Ok(row.tokenize(&lexicon.tokenizer)?.ids)).collect::<Result<_>>()?;
    ensure!(texts.iter().any(|text| !text.is_empty()), "every text in {} is empty", path.display());
    Ok(texts)
}
