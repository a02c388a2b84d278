//! Machine rationales for a task that has labels alone (after Lei et al. 2016 and Bao et al. 2018).

mod network;
mod tidy;

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use network::Rationalizer;
use r2a_shared::lstm::Lengths;
use r2a_shared::model::{Dropout, matrix, values};
use r2a_shared::random::Random;
use rand::RngExt;
use serde::Serialize;

use super::document::Document;
use super::sampling::{Batches, shares};
use super::schedule::Schedule;
use super::score::{Score, as_attention, label_loss};
use super::source::SourceTask;
use super::{Preset, Run, supervised};

pub const BATCH_SIZE: usize = 50;
/// The predictor's pooling takes memory for a batch of its longest text, so it reads no further.
const MAX_TRAINING_PIECES: usize = 2_000;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    preset_is_paper: bool,
    pub max_steps: Option<usize>,
}

impl Settings {
    pub fn new(preset: Preset) -> Self {
        let preset_is_paper = preset == Preset::Paper;
        Self { preset_is_paper, max_steps: (!preset_is_paper).then_some(700) }
    }

    fn windows(&self) -> &'static [usize] {
        if self.preset_is_paper { &[3, 5, 7] } else { &[3, 5] }
    }

    fn schedule(&self, steps_per_pass: usize) -> Schedule {
        let max_steps = self.max_steps;
        match max_steps {
            // The dev loss is lowest before the penalties bite, so the last step is the one to keep.
            Some(steps) if !self.preset_is_paper => {
                Schedule { rate: 2e-3, check_every: steps, max_steps, ..Schedule::PAPER }
            }
            _ => Schedule { check_every: steps_per_pass, max_steps, ..Schedule::PAPER },
        }
    }

    /// What keeps a mask, `[tokens, 1]`, sparse and its marks together.
    fn penalty(&self, mask: Tensor<2>, lengths: &Lengths, step: usize) -> Tensor<1> {
        let device = mask.device();
        let mean_over = |skipped: usize| {
            let weights = |length: usize| {
                (0..length).map(|at| f32::from(at >= skipped) / length as f32).collect::<Vec<_>>()
            };
            as_attention(&lengths.ranges().map(|text| weights(text.len())).collect::<Vec<_>>(), &device)
        };
        let previous = mask.clone().roll_dim(1, 0);
        let variation = mean_over(1).matmul((mask.clone() - previous).abs());
        if self.preset_is_paper {
            const PRIOR: f32 = 0.01;
            let log = |values: Tensor<2>| values.clamp(1e-6, 1.0).log();
            let share = mean_over(0).matmul(mask);
            let likelihood =
                log(share.clone()) * PRIOR + log(1.0 - share) * (1.0 - PRIOR) + log(1.0 - variation);
            likelihood.mean() * -0.05
        } else {
            let ramp = (step as f32 / 200.0).min(1.0);
            ((mask.mean() - 0.25).abs() + variation.mean() * 0.5) * ramp
        }
    }
}

/// A rationale for each of the task's training and then dev texts. `None` discards the text.
pub fn rationalize(task: &SourceTask, settings: &Settings, run: Run) -> Result<Vec<Option<Vec<bool>>>> {
    let model = train(task, settings, run)?;
    let sentence_ends = run.lexicon.ids_of(&[".", "!", "?"]);
    let mut rationales = Vec::new();
    for (documents, _) in shares(&task.train).chain(shares(&task.dev)) {
        let batch = run.batch(&documents, &mut Dropout::off());
        let mask = values(sigmoid(model.select(&batch)));
        rationales.extend(batch.lengths.ranges().map(|text| match settings.preset_is_paper {
            true => tidy::tidy(&mask[text.clone()], |at| sentence_ends.contains(&batch.ids[text.start + at])),
            false => Some(mask[text].iter().map(|&soft| soft > 0.5).collect()),
        }));
    }
    Ok(rationales)
}

fn train(task: &SourceTask, settings: &Settings, run: Run) -> Result<Rationalizer> {
    let purpose = format!("rationales for {}", task.about.name);
    let cut = |documents: &[Document]| -> Vec<_> {
        let ids = |document: &Document| document.ids.iter().copied().take(MAX_TRAINING_PIECES).collect();
        documents
            .iter()
            .map(|document| Document { ids: ids(document), answer: document.answer, marks: None })
            .collect()
    };
    let train = cut(&task.train);
    let dev = cut(&task.dev);
    let mut batches = Batches::new(run.seed, &purpose, train.len(), BATCH_SIZE);
    let schedule = settings.schedule(batches.per_pass());
    let loss = |model: &Rationalizer, step| {
        let mut dropout = Dropout::on(run.random(&format!("dropout in {purpose}"), step));
        let documents = batches.pick(step, &train);
        let batch = run.batch(&documents, &mut dropout);
        let noise = logistic_noise(batch.ids.len(), &mut run.random(&format!("noise in {purpose}"), step));
        let mask = sigmoid(model.select(&batch) + matrix(noise, 1, run.device));
        label_loss(model.predict(&batch, mask.clone(), &mut dropout), &documents)
            + settings.penalty(mask, &batch.lengths, step)
    };
    let evaluate = |model: &Rationalizer| {
        let mut score = Score::default();
        for (documents, share) in shares(&dev) {
            let batch = run.batch(&documents, &mut Dropout::off());
            score.add(
                model.predict(&batch, sigmoid(model.select(&batch)), &mut Dropout::off()),
                &documents,
                share,
            );
        }
        Some(score)
    };
    let model = Rationalizer::new(
        run.lexicon.width(),
        settings.windows(),
        task.about.output.width(),
        &mut run.init(&purpose),
    );
    run.progress.begin(&purpose, schedule.max_steps);
    Ok(supervised::train(model, &schedule, run.progress, loss, evaluate)?.model)
}

/// The difference of two Gumbel draws, which makes a sigmoid a relaxed coin toss.
fn logistic_noise(count: usize, random: &mut Random) -> Vec<f32> {
    let logit = |uniform: f32| (uniform / (1.0 - uniform)).ln();
    (0..count).map(|_| logit(random.random_range(1e-6..1.0 - 1e-6))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn penalties_match_their_formulas() {
        // Shares of 0.5 and 0.2, and variations of 0.3 and 0: no step is counted between the texts.
        let penalty = |preset, step| {
            let mask = matrix(vec![0.2, 0.8, 0.2], 1, &Device::flex());
            values(Settings::new(preset).penalty(mask, &Lengths::new([2, 1]), step))[0]
        };
        assert!((penalty(Preset::Default, 100) - 0.5 * (0.15 + 0.5 * 0.15)).abs() < 1e-6);
        let likelihood = 0.5f32.ln() + 0.7f32.ln() + 0.01 * 0.2f32.ln() + 0.99 * 0.8f32.ln();
        assert!((penalty(Preset::Paper, 0) + 0.05 * likelihood / 2.0).abs() < 1e-6);
    }
}
