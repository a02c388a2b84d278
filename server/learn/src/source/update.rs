//! One update of R2A: some steps of the critic, then one of everything else.

use std::ops::Range;

use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::*;
use r2a_shared::model::{Batch, Critic, Dropout, Head, R2a, matrix, values};
use r2a_shared::text::MarkCounts;
use rand::RngExt;

use super::losses::Part;
use super::state::State;
use super::{Settings, SourceTask};
use crate::Run;
use crate::document::count_marks;
use crate::sampling::Batches;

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

    /// One update. The critic has streams of its own.
    pub fn update(&self, state: &mut State, [critic_streams, streams]: &mut [Streams; 2]) {
        if self.settings.weights.wasserstein > 0.0 {
            self.train_critic(state, critic_streams);
        }
        self.train_model(state, streams);
    }

    /// What the critic reads at each of these steps: the source batch, and then the target batch.
    fn summaries(&self, model: &R2a, streams: &mut Streams, steps: Range<usize>) -> Vec<Tensor<2>> {
        let pair = |number: usize| {
            let target = self.target_batch(streams, number, &mut Dropout::off())?;
            let task = number % self.tasks.len();
            let documents = streams.sources[task].pick(number / self.tasks.len(), &self.tasks[task].train);
            Some([self.run.batch(&documents, &mut Dropout::off()), target])
        };
        let summarize =
            |batch: Batch| Critic::summarize(&model.invariant_map, model.encode(&batch), &batch.lengths);
        self.run.capacity.map(steps.filter_map(pair).flatten(), summarize).collect()
    }

    fn train_critic(&self, state: &mut State, streams: &mut Streams) {
        let model = state.model.valid();
        let settings = self.settings;
        let first = state.position.critic_steps;
        // The encoder stands still meanwhile, so it reads for all the steps that are certain at once.
        let mut ready = self.summaries(&model, streams, first..first + settings.min_critic_steps).into_iter();
        for done in 1..=settings.max_critic_steps {
            let number = state.position.critic_steps;
            if done > settings.min_critic_steps {
                ready = self.summaries(&model, streams, number..number + 1).into_iter();
            }
            let Some((source, target)) = ready.next().zip(ready.next()) else { return };
            let pairs = source.dims()[0].min(target.dims()[0]);
            let mut random = self.run.random("mixing", number);
            let mix = matrix((0..pairs).map(|_| random.random()).collect(), 1, self.run.device);
            let between = source.clone().narrow(0, 0, pairs) * mix.clone()
                + target.clone().narrow(0, 0, pairs) * (1.0 - mix);
            let distance = state.critic.distance(source, target);
            let loss = state.critic.gradient_penalty(between) * PENALTY_WEIGHT - distance.clone();
            let gradients = &mut GradientsParams::from_grads(loss.backward(), &state.critic);
            state.optimizer.step("critic", &mut state.critic, gradients, settings.schedule.rate);
            state.position.critic_steps += 1;
            // The range is tested first, so that a fixed number of steps needs no read-back.
            if (settings.min_critic_steps..settings.max_critic_steps).contains(&done)
                && values(distance)[0] > 0.0
            {
                return;
            }
        }
    }

    fn train_model(&self, state: &mut State, streams: &mut Streams) {
        let model = state.model.valid();
        let critic = state.critic.valid();
        let weights = &self.settings.weights;
        let parts = self.parts(state.position.updates, streams);
        let mut sum = GradientsAccumulator::new();
        for gradients in self.run.capacity.map(parts, |part| part.gradients(&model, &critic, weights)) {
            sum.accumulate(&model, gradients);
        }
        let mut gradients = sum.grads();
        let State { model, optimizer, position, .. } = state;
        let schedule = &self.settings.schedule;
        let encoder_rate = position.encoder.rate(schedule);
        let generator_rate = position.generator.rate(schedule);
        optimizer.step("encoder", &mut model.encoder, &mut gradients, encoder_rate);
        optimizer.step("language_model", &mut model.language_model, &mut gradients, encoder_rate);
        optimizer.step("invariant_map", &mut model.invariant_map, &mut gradients, generator_rate);
        optimizer.step("generator", &mut model.generator, &mut gradients, generator_rate);
        for (index, (head, watch)) in model.heads.iter_mut().zip(&position.heads).enumerate() {
            optimizer.step(&format!("head{index}"), head, &mut gradients, watch.rate(schedule));
        }
        position.updates += 1;
    }

    /// One update's batches, which share a stream of dropout.
    fn parts(&self, update: usize, streams: &mut Streams) -> Vec<Part<'_>> {
        let mut dropout = Dropout::on(self.run.random("dropout", update));
        let mut parts = Vec::new();
        let sharing = if self.settings.target_batch_per_task { 1 } else { self.tasks.len() };
        for (task, (source, counts)) in self.tasks.iter().zip(&self.counts).enumerate() {
            if task % sharing == 0 {
                let batch =
                    self.target_batch(streams, (update * self.tasks.len() + task) / sharing, &mut dropout);
                parts.extend(batch.map(|batch| Part::Target { batch, tasks: sharing }));
            }
            let documents = streams.sources[task].pick(update, &source.train);
            let batch = self.run.batch(&documents, &mut dropout);
            let dropout = Box::new(dropout.split(documents.len() * Head::DROPPED_VALUES));
            parts.push(Part::Source { batch, task, documents, counts, dropout });
        }
        parts
    }
}
