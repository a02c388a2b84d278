//! One update of R2A: some steps of the critic, then one of everything else.

use burn::prelude::*;
use r2a_shared::model::{Batch, Critic, Dropout, matrix, values};
use r2a_shared::text::MarkCounts;
use rand::RngExt;

use super::losses::{Encoded, hinged};
use super::state::State;
use super::{Settings, SourceTask};
use crate::learn::Run;
use crate::learn::document::{count_marks, label_loss};
use crate::learn::sampling::Batches;

const PENALTY_WEIGHT: f32 = 10.0;

/// The data and settings of a run, which no update changes.
pub struct Problem<'a> {
    pub tasks: &'a [SourceTask],
    pub unlabelled: &'a [Vec<u32>],
    pub counts: Vec<MarkCounts>,
    pub settings: &'a Settings,
    pub run: Run<'a>,
}

/// One phase's batches. The critic has its own, so that it sees fresh texts.
pub struct Streams {
    sources: Vec<Batches>,
    target: Batches,
}

impl<'a> Problem<'a> {
    pub fn new(
        tasks: &'a [SourceTask],
        unlabelled: &'a [Vec<u32>],
        settings: &'a Settings,
        run: Run<'a>,
    ) -> Self {
        let counts = tasks.iter().map(|task| count_marks(&task.train, &run.lexicon.tokenizer)).collect();
        Self { tasks, unlabelled, counts, settings, run }
    }

    pub fn streams(&self, phase: &str) -> Streams {
        let batches = |name: &str, items| {
            Batches::new(self.run.seed, &format!("{phase} {name}"), items, self.settings.batch_size)
        };
        Streams {
            sources: self.tasks.iter().map(|task| batches(&task.about.name, task.train.len())).collect(),
            target: batches("", self.unlabelled.len()),
        }
    }

    /// `None` if there is no unlabelled text, or no term that would read it.
    pub fn target_batch(&self, streams: &mut Streams, number: usize, dropout: &mut Dropout) -> Option<Batch> {
        let weights = &self.settings.weights;
        (!self.unlabelled.is_empty() && weights.language_model + weights.wasserstein > 0.0).then(|| {
            let texts = streams.target.pick(number, self.unlabelled).into_iter().map(Vec::as_slice);
            Batch::new(texts, self.run.lexicon, dropout, self.run.device)
        })
    }

    pub fn train_critic(&self, state: &mut State, streams: &mut Streams) {
        let (model, settings) = (state.model.valid(), self.settings);
        let summarize =
            |batch: Batch| Critic::summarize(&model.invariant_map, model.encode(&batch), &batch.lengths);
        for done in 1..=settings.max_critic_steps {
            let number = state.position.critic_steps;
            let Some(target) = self.target_batch(streams, number, &mut Dropout::off()) else { return };
            let task = number % self.tasks.len();
            let documents = streams.sources[task].pick(number / self.tasks.len(), &self.tasks[task].train);
            let pairs = documents.len().min(target.lengths.texts());
            let (source, target) =
                (summarize(self.run.batch(&documents, &mut Dropout::off())), summarize(target));

            let mut random = self.run.random("mixing", number);
            let mix = matrix((0..pairs).map(|_| random.random()).collect(), 1, self.run.device);
            let between = source.clone().narrow(0, 0, pairs) * mix.clone()
                + target.clone().narrow(0, 0, pairs) * (1.0 - mix);
            let distance = state.critic.distance(source, target);
            let loss = state.critic.gradient_penalty(between) * PENALTY_WEIGHT - distance.clone();
            state.optimizer.step("critic", &mut state.critic, &mut loss.backward(), settings.schedule.rate);
            state.position.critic_steps += 1;
            // The range is tested first, so that a fixed number of steps needs no read-back.
            if (settings.min_critic_steps..settings.max_critic_steps).contains(&done)
                && values(distance)[0] > 0.0
            {
                return;
            }
        }
    }

    pub fn train_model(&self, state: &mut State, streams: &mut Streams) {
        let mut gradients = self.objective(state, streams).backward();
        let State { model, optimizer, position, .. } = state;
        let schedule = &self.settings.schedule;
        let (encoder_rate, generator_rate) =
            (position.encoder.rate(schedule), position.generator.rate(schedule));
        optimizer.step("encoder", &mut model.encoder, &mut gradients, encoder_rate);
        optimizer.step("language_model", &mut model.language_model, &mut gradients, encoder_rate);
        optimizer.step("invariant_map", &mut model.invariant_map, &mut gradients, generator_rate);
        optimizer.step("generator", &mut model.generator, &mut gradients, generator_rate);
        for (index, (head, watch)) in model.heads.iter_mut().zip(&position.heads).enumerate() {
            optimizer.step(&format!("head{index}"), head, &mut gradients, watch.rate(schedule));
        }
        position.updates += 1;
    }

    /// The sum over the source tasks of each one's total loss.
    fn objective(&self, state: &State, streams: &mut Streams) -> Tensor<1> {
        let (model, critic, update) = (&state.model, state.critic.valid(), state.position.updates);
        let weights = &self.settings.weights;
        let mut dropout = Dropout::on(self.run.random("dropout", update));
        let mut target = None;
        let mut total = Tensor::zeros([1], self.run.device);
        for (index, task) in self.tasks.iter().enumerate() {
            if index == 0 || self.settings.target_batch_per_task {
                let number = if self.settings.target_batch_per_task {
                    update * self.tasks.len() + index
                } else {
                    update
                };
                target = self
                    .target_batch(streams, number, &mut dropout)
                    .map(|batch| Encoded::new(model, batch, weights));
            }
            let documents = streams.sources[index].pick(update, &task.train);
            let source = Encoded::new(model, self.run.batch(&documents, &mut dropout), weights);
            let terms = source.task_terms(model, index, &documents, &self.counts[index], &mut dropout);
            let language_model =
                |encoded: &Encoded| Some(encoded.language_model.clone()? * weights.language_model);
            let losses = [
                Some(label_loss(terms.logits, &documents)),
                hinged(terms.attention, weights.attention),
                hinged(terms.consistency, weights.consistency),
                language_model(&source),
                target.as_ref().and_then(language_model),
                target
                    .as_ref()
                    .and_then(|target| Some(source.wasserstein(target, &critic)? * weights.wasserstein)),
            ];
            total = losses.into_iter().flatten().fold(total, |total, loss| total + loss);
        }
        total
    }
}
