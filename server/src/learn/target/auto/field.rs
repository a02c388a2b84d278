//! The candidates that have been fitted, and the rows that judge them.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::blend::{self, Ballot};
use super::budget::Budget;
use super::choice::{Candidate, Choice, Kind};
use super::excerpt::{Excerpt, Room};
use super::head::HeadLearner;
use super::lens::Lens;
use super::stack::Stack;
use crate::learn::sampling::{inference_batches, stratified_order};
use crate::learn::target::calibration::{Calibration, Sample};
use crate::learn::target::selection::{Chosen, Dev, select};
use crate::learn::target::{Example, Fit, Model, Outcome, Plan, Setting, Validation};
use crate::pretrained::Encoder;

/// Over 1, for the two heads each know something that the other does not.
const HEADS_WEIGHT: f64 = 1.2;

pub struct Field<'a> {
    fit: Fit<'a>,
    budget: Budget,
    room: Room,
    train: Vec<Example>,
    dev: Option<Vec<Example>>,
    entrants: Vec<(Kind, Chosen)>,
    left_out: Vec<String>,
}

impl<'a> Field<'a> {
    pub fn new(fit: Fit<'a>, budget: Budget, train: &[&Example], dev: Option<&[&Example]>) -> Self {
        let own = |examples: &[&Example]| -> Vec<_> {
            examples
                .iter()
                .map(|&example| Example { text: example.text.with_terms(), ..example.clone() })
                .collect()
        };
        let room = Room::for_training_on(train.iter().map(|example| &example.text));
        Self {
            fit,
            budget,
            room,
            train: own(train),
            dev: dev.map(own),
            entrants: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// Fits one candidate, in at most `share` of the time that is left. The first is fitted in any case.
    pub fn enter(&mut self, kind: Kind, plan: &Plan, share: f64) -> Result<()> {
        let mut plan = plan.clone();
        // A network can stop early at its best check, but cross-validation is all or nothing.
        plan.schedule.until = self.budget.after(share);
        let is_late =
            || !self.entrants.is_empty() && plan.schedule.until.is_some_and(|until| Instant::now() >= until);
        if !is_late() {
            self.fit.progress.note(&format!("Candidate: {kind}"));
            let fit = Fit { plan: &plan, ..self.fit };
            let (train, dev): (Vec<_>, _) =
                (self.train.iter().collect(), self.dev.as_ref().map(|dev| dev.iter().collect::<Vec<_>>()));
            let learner = match kind {
                Kind::Method(_) => fit.learner(),
                Kind::Head(pooling) => Box::new(HeadLearner(fit, pooling)),
            };
            let chosen = select(fit, &*learner, &train, dev.as_deref())?;
            if self.dev.is_some() || !is_late() {
                self.entrants.push((kind, chosen));
                return Ok(());
            }
        }
        self.left_out.push(format!("the time ran out for {kind}, so it is left out"));
        Ok(())
    }

    /// By the attention of the latest candidate.
    fn choose_excerpts(&mut self) {
        let (fit, scout) = (self.fit, &self.entrants.last().expect("the first is always fitted").1);
        let texts =
            self.train.iter_mut().chain(self.dev.iter_mut().flatten()).map(|example| &mut example.text);
        let (model, calibration, room) = (&*scout.model, &scout.calibration, self.room);
        let scouted = fit.compute.capacity.map(inference_batches(texts, |text| text.size()), |mut batch| {
            let readings = model.read(&batch.iter().map(|text| &**text).collect::<Vec<_>>(), calibration);
            batch
                .iter_mut()
                .zip(readings)
                .for_each(|(text, reading)| text.excerpt = Excerpt::of(text, &reading.weights, room));
        });
        scouted.for_each(drop);
    }

    /// Gives the rows their excerpts, and their vectors from as many of `encoders` as there is time for.
    pub fn look_through(&mut self, mut encoders: Vec<Arc<Encoder>>) -> Vec<Lens> {
        if encoders.is_empty() {
            return Vec::new();
        }
        self.choose_excerpts();
        let fit = self.fit;

        // In this order, any first part of the rows stands for them all.
        let order = stratified_order(
            self.train.iter().map(|example| example.class),
            &mut fit.run().random("lens", 0),
        );
        let train: Vec<_> = order.iter().map(|&place| &self.train[place].text).collect();
        let dev: Option<Vec<_>> =
            self.dev.as_ref().map(|dev| dev.iter().map(|example| &example.text).collect());
        let rows = self.budget.afford(&mut encoders, &train, dev.as_deref(), &mut self.left_out);

        // The lenses read the rows in that order, and the heads learn from them in the file's.
        let mut read: Vec<_> =
            order[..rows].iter().map(|&place| (place, self.train[place].clone())).collect();
        self.train.clear();
        let train = read.iter_mut().map(|(_, example)| example);
        let mut texts: Vec<_> =
            train.chain(self.dev.iter_mut().flatten()).map(|example| &mut example.text).collect();
        let lenses =
            encoders.into_iter().map(|encoder| Lens::learn(encoder, &mut texts, fit.compute, fit.progress));
        let lenses = lenses.collect();
        read.sort_by_key(|(place, _)| *place);
        self.train.extend(read.into_iter().map(|(_, example)| example));
        lenses
    }

    /// The heads, where there are any, tend to be best. The built-in methods must earn their place.
    fn expected_weights(&self) -> Vec<f64> {
        let is_head = self.entrants.iter().map(|(kind, _)| kind.is_head());
        match is_head.clone().filter(|&is_head| is_head).count() {
            0 => vec![1.0 / self.entrants.len() as f64; self.entrants.len()],
            heads => is_head.map(|is_head| f64::from(is_head) * HEADS_WEIGHT / heads as f64).collect(),
        }
    }

    pub fn stack(self, mut lenses: Vec<Lens>) -> Chosen {
        let judges = self.dev.as_ref().unwrap_or(&self.train);
        let ballot = |(row, example): (usize, &Example)| {
            let logits =
                |(_, chosen): &(_, Chosen)| Some(chosen.calibration.apply(chosen.held_out[row].as_ref()?));
            Some((
                Ballot {
                    class: example.class,
                    logits: self.entrants.iter().map(logits).collect::<Option<_>>()?,
                },
                row,
            ))
        };
        let (ballots, rows): (Vec<_>, Vec<_>) = judges.iter().enumerate().filter_map(ballot).unzip();
        let weights = blend::weigh(&ballots, &self.expected_weights());
        let sample = |ballot: &Ballot| Sample {
            logits: ballot.blended(&weights).into_iter().map(|logit| logit as f32).collect(),
            class: ballot.class,
        };
        let (calibration, dev, validation) = match &ballots[..] {
            [] => (Calibration::identity(self.fit.classes.len()), None, Validation::None),
            _ => {
                let judges: Vec<_> = rows.iter().map(|&row| &judges[row]).collect();
                let (calibration, score) =
                    Dev::new(self.fit, &judges).calibrate(&ballots.iter().map(sample).collect::<Vec<_>>());
                (calibration, Some(score), self.entrants[0].1.outcome.validation)
            }
        };

        let count = |class| ballots.iter().filter(|ballot| ballot.class == class).count();
        let judges = (0..self.fit.classes.len()).map(count).collect();
        let (mut choice, mut models) = (
            Choice { left_out: self.left_out, excerpt: self.room, judges, ..Choice::default() },
            Vec::<Box<dyn Model>>::new(),
        );
        for ((kind, Chosen { model, calibration, outcome, .. }), weight) in
            self.entrants.into_iter().zip(weights)
        {
            choice.candidates.push(Candidate {
                kind,
                weight,
                setting: outcome.setting,
                dev: outcome.dev,
                calibration,
            });
            models.push(model);
        }
        lenses.retain(|_| choice.needs_vectors());
        choice.pretrained = lenses.iter().map(|lens| lens.encoder.pin.clone()).collect();
        let members = choice.candidates.iter().cloned().zip(models).enumerate();
        let members = members.filter(|&(place, _)| choice.keeps(place)).map(|(_, member)| member).collect();
        let outcome = Outcome { setting: Setting::default(), steps: 0, validation, dev, auto: Some(choice) };
        Chosen {
            model: Box::new(Stack { members, lenses, room: self.room }),
            calibration,
            outcome,
            held_out: Vec::new(),
        }
    }
}
