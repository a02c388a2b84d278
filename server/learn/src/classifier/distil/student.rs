//! Trains the network on its teacher's answers.

use anyhow::Result;
use burn::tensor::activation::log_softmax;
use r2a_shared::model::{Batch, ClassifierNetwork, Dropout, Head, cosine_distance, matrix};

use super::Distilling;
use crate::classifier::attention::AttentionModel;
use crate::classifier::example::spread;
use crate::classifier::{Classification, Text};
use crate::sampling::Batches;
use crate::schedule::Schedule;
use crate::score::as_attention;
use crate::supervised::{self, Trained};
use crate::{Run, Runtime};

pub const BATCH_SIZE: usize = 32;
const PASSES: usize = 4;
const MIN_STEPS: usize = 400;
const RATE: f64 = 4e-3;

pub fn train(
    examples: &[(&Text, &Classification)],
    distilling: Distilling,
    runtime: &Runtime,
    stage: &str,
) -> Result<Trained<AttentionModel>> {
    let Distilling { bundle, seed, .. } = distilling;
    let run = Run::new(&bundle.lexicon, &runtime.compute, seed, runtime.progress);
    let classes = examples[0].1.probabilities.len();
    let mut batches = Batches::new(seed, "student", examples.len(), BATCH_SIZE);
    let steps = distilling.steps.unwrap_or((PASSES * batches.per_pass()).max(MIN_STEPS));
    let loss = |network: &ClassifierNetwork, step| {
        let examples = batches.pick(step, examples);
        let mut dropout = Dropout::on(run.random("dropout", step));
        let ids = examples.iter().map(|(text, _)| &text.pieces.ids[..]);
        let own = network.forward(&Batch::new(ids, run.lexicon, &mut dropout, run.device), &mut dropout);
        let probabilities = examples.iter().flat_map(|(_, answer)| answer.probabilities.clone()).collect();
        let attention = |(text, answer): &&(&Text, &Classification)| {
            spread(text.words.iter().copied().zip(answer.weights.iter().copied()), &text.pieces.pieces)
        };
        let attention = as_attention(&examples.iter().map(attention).collect::<Vec<_>>(), run.device);
        let likelihood =
            (log_softmax(own.logits, 1) * matrix(probabilities, classes, run.device)).sum_dim(1).mean();
        cosine_distance(own.attention, attention) - likelihood
    };
    let schedule = Schedule { rate: RATE, max_steps: Some(steps), averaging: Some(0.02), ..Schedule::PAPER };
    let network = ClassifierNetwork {
        encoder: bundle.model.encoder.clone(),
        head: Head::new(classes, &mut run.init("head")),
    };
    run.progress.begin(stage, Some(steps));
    let trained = supervised::train(network, &schedule, run.progress, loss, |_| None)?;
    Ok(trained.map(|network| AttentionModel { lexicon: bundle.lexicon.clone(), network }))
}
