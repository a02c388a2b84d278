//! The terms of R2A's objective, the same for training and for dev figures.

use burn::optim::GradientsParams;
use burn::prelude::*;
use r2a_shared::model::{Batch, Critic, Dropout, R2a, cosine_distance, rationale_features, softmax_by_text};
use r2a_shared::text::MarkCounts;

use super::Weights;
use crate::document::Document;
use crate::score::{as_attention, label_loss};

/// Cosine distances below this cost nothing in training.
const MARGIN: f32 = 0.1;

/// The objective is a sum with a part for each batch, so their gradients can be found side by side.
pub enum Part<'a> {
    Source {
        batch: Batch,
        task: usize,
        documents: Vec<&'a Document>,
        counts: &'a MarkCounts,
        dropout: Box<Dropout>,
    },
    /// It counts once for each of the source tasks that share it.
    Target { batch: Batch, tasks: usize },
}

impl Part<'_> {
    pub fn gradients(self, model: &R2a, critic: &Critic, weights: &Weights) -> GradientsParams {
        // A tape of its own, for Burn locks a tape while it is in use.
        let model = model.clone().train();
        let unlabelled = |encoded: Encoded, side: f32| {
            let wasserstein = |summaries| critic.mean_score(summaries) * (side * weights.wasserstein);
            [
                encoded.language_model.map(|loss| loss * weights.language_model),
                encoded.summaries.map(wasserstein),
            ]
        };
        let losses: Vec<_> = match self {
            Self::Source { batch, task, documents, counts, mut dropout } => {
                let source = Encoded::new(&model, batch, weights);
                let terms = source.task_terms(&model, task, &documents, counts, &mut dropout);
                let labelled = [
                    Some(label_loss(terms.logits, &documents)),
                    hinged(terms.attention, weights.attention),
                    hinged(terms.consistency, weights.consistency),
                ];
                labelled.into_iter().chain(unlabelled(source, 1.0)).flatten().collect()
            }
            Self::Target { batch, tasks } => {
                let losses = unlabelled(Encoded::new(&model, batch, weights), -1.0);
                losses.into_iter().flatten().map(|loss| loss * tasks as f32).collect()
            }
        };
        let total =
            losses.into_iter().reduce(|total, loss| total + loss).expect("a batch is drawn only for a loss");
        GradientsParams::from_grads(total.backward(), &model)
    }
}

/// A batch after the encoder, with the terms that need no label.
pub struct Encoded {
    pub batch: Batch,
    states: Tensor<2>,
    pub language_model: Option<Tensor<1>>,
    /// What the critic reads, if the Wasserstein term is on.
    pub summaries: Option<Tensor<2>>,
}

pub struct TaskTerms {
    pub logits: Tensor<2>,
    /// The generated attention's distance to the task head's.
    pub attention: Tensor<1>,
    /// The generated attention's distance to the rationale.
    pub consistency: Tensor<1>,
}

impl Encoded {
    pub fn new(model: &R2a, batch: Batch, weights: &Weights) -> Self {
        let states = model.encode(&batch);
        Self {
            language_model: (weights.language_model > 0.0)
                .then(|| model.language_model.loss(states.clone(), &batch)),
            summaries: (weights.wasserstein > 0.0)
                .then(|| Critic::summarize(&model.invariant_map, states.clone(), &batch.lengths)),
            states,
            batch,
        }
    }

    /// Nothing is detached: the attention term also pulls the head's attention, as in the paper's code.
    pub fn task_terms(
        &self,
        model: &R2a,
        task: usize,
        documents: &[&Document],
        counts: &MarkCounts,
        dropout: &mut Dropout,
    ) -> TaskTerms {
        let lengths = &self.batch.lengths;
        let device = self.states.device();
        let head = model.heads[task].forward(self.states.clone(), lengths, dropout);
        let marks: Vec<_> = documents.iter().flat_map(|document| document.marks_or_none()).collect();
        let features = rationale_features(&marks, &counts.frequencies(&self.batch.ids), &device);
        let scores = model.generator.scores(model.prepare_generator(self.states.clone()), features, lengths);
        let generated = softmax_by_text(scores, lengths);
        let rationales: Vec<_> = documents.iter().map(|document| document.rationale_weights()).collect();
        TaskTerms {
            logits: head.logits,
            attention: cosine_distance(head.attention, generated.clone()),
            consistency: cosine_distance(generated, as_attention(&rationales, &device)),
        }
    }

    pub fn wasserstein(&self, target: &Self, critic: &Critic) -> Option<Tensor<1>> {
        Some(critic.distance(self.summaries.clone()?, target.summaries.clone()?))
    }
}

/// A mean cosine distance past the margin, weighted; `None` if its weight switches it off.
fn hinged(distance: Tensor<1>, weight: f32) -> Option<Tensor<1>> {
    (weight > 0.0).then(|| (distance - MARGIN).clamp_min(0.0) * weight)
}
