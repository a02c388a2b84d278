//! All that changes in a run, and the checkpoint that holds it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::module::Module;
use r2a_files as files;
use r2a_shared::archive::{Header, Reader, Writer};
use r2a_shared::model::{Critic, R2a};
use serde::{Deserialize, Serialize};

use super::{DevFigures, SourceTask, Weights};
use crate::Run;
use crate::optimizer::{Optimizer, StepCounts};
use crate::schedule::Watch;

pub struct State {
    pub model: R2a,
    pub critic: Critic,
    pub best: R2a,
    pub optimizer: Optimizer,
    pub position: Position,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    /// A hash of the data, the settings and the seed: only the same run may resume.
    pub fingerprint: String,
    /// For each task that has got so far, its machine rationales, as strings of 0 and 1.
    pub rationales: Vec<Vec<Option<String>>>,
    pub updates: usize,
    pub critic_steps: usize,
    pub best: DevFigures,
    pub overall: Watch,
    pub encoder: Watch,
    pub generator: Watch,
    pub heads: Vec<Watch>,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    position: Position,
    optimizer: StepCounts,
}

impl Header for Checkpoint {
    const KIND: &str = "checkpoint";
    const VERSION: u32 = 1;
}

impl State {
    pub fn new(tasks: &[SourceTask], fingerprint: String, run: Run) -> Self {
        let outputs = tasks.iter().map(|task| task.about.output.width());
        let best = R2a::new(run.lexicon.width(), outputs, &mut run.init("r2a"));
        Self {
            model: best.clone().train(),
            critic: Critic::new(&mut run.init("critic")).train(),
            best,
            optimizer: Optimizer::default(),
            position: Position {
                fingerprint,
                heads: vec![Watch::default(); tasks.len()],
                ..Position::default()
            },
        }
    }

    /// Shows each part's watch its own loss, and keeps the model if it is the best so far.
    pub fn observe(&mut self, dev: DevFigures, weights: &Weights) -> Result<()> {
        let position = &mut self.position;
        for (watch, (_, score)) in position.heads.iter_mut().zip(&dev.tasks) {
            watch.observe(score.loss)?;
        }
        let unlabelled =
            weights.wasserstein * dev.wasserstein_distance + weights.language_model * dev.language_model_loss;
        position.encoder.observe(dev.label_loss + unlabelled)?;
        position.generator.observe(dev.attention_distance)?;
        let distances =
            weights.attention * dev.attention_distance + weights.consistency * dev.consistency_distance;
        if position.overall.observe(dev.label_loss + distances)? {
            (self.best, position.best) = (self.model.valid(), dev);
        }
        Ok(())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut writer = Writer::default();
        writer.module("model", &self.model);
        writer.module("critic", &self.critic);
        writer.module("best", &self.best);
        let checkpoint =
            Checkpoint { position: self.position.clone(), optimizer: self.optimizer.write(&mut writer) };
        files::write_whole(path, &writer.finish(&checkpoint))
    }

    /// Takes up the checkpoint at `path`, which must be of the run that `self` begins.
    pub fn resume(self, path: &Path, run: Run) -> Result<Self> {
        let bytes = files::read(path)?;
        let resume = || -> Result<Self> {
            let (reader, Checkpoint { position, optimizer }) = Reader::open(&bytes)?;
            ensure!(
                position.fingerprint == self.position.fingerprint,
                "it is of a run with other data, settings or seed"
            );
            Ok(Self {
                model: reader.module("model", self.best.clone())?.train(),
                critic: reader.module("critic", self.critic.valid())?.train(),
                best: reader.module("best", self.best)?,
                optimizer: Optimizer::read(&reader, optimizer, run.device)?,
                position,
            })
        };
        resume().with_context(|| format!("cannot resume from {} (delete it to start afresh)", path.display()))
    }
}
