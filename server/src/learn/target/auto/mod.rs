//! `auto`: fits two built-in methods and two heads on pretrained models, and adds their log-odds
//! with the weights that do best on held-out rows.

mod blend;
mod budget;
mod choice;
mod excerpt;
mod head;
mod lens;
mod stack;

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

pub use choice::Choice;
pub use excerpt::Excerpt;
pub(super) use stack::Stack;

use super::calibration::{Calibration, Sample};
use super::selection::{Chosen, Dev, select};
use super::{Example, Fit, Model, Outcome, Plan, Setting, Validation};
use crate::learn::progress::Progress;
use crate::learn::sampling::{folds, inference_batches, split_off, stratified_order};
use crate::pretrained::{Encoder, Shelf};
use blend::Ballot;
use budget::Budget;
use choice::{Candidate, Kind};
use head::{HeadLearner, Pooling};
use lens::Lens;

/// One knows topics and the other sentiment. Held-out rows decide between them.
const DEFAULT_MODELS: [&str; 2] =
    ["sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"];
const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// From five times as many training rows, so many are held out in the place of cross-validation.
const HELD_OUT_ROWS: usize = 400;
/// Over 1, for the two heads each know something that the other does not.
const HEADS_WEIGHT: f64 = 1.2;

/// What a plan for `auto` adds. Its own settings and schedule are the heads'.
#[derive(Clone, Debug, Serialize)]
pub struct Search {
    /// Each built-in candidate with highlights, and without.
    pub built_in: [[Plan; 2]; 2],
    /// By default, [`DEFAULT_MODELS`].
    pub pretrained: Vec<String>,
    pub seconds: Option<f64>,
}

/// The candidates that have been fitted, and the rows that judge them.
struct Field<'a> {
    fit: Fit<'a>,
    budget: Budget,
    train: Vec<Example>,
    dev: Option<Vec<Example>>,
    entrants: Vec<(Kind, Chosen)>,
    left_out: Vec<String>,
}

impl Search {
    /// The models that could be opened, and a line for each other. One that the user named must open.
    pub fn encoders(
        &self,
        shelf: &Shelf,
        progress: &dyn Progress,
    ) -> Result<(Vec<Arc<Encoder>>, Vec<String>)> {
        let (mut encoders, mut left_out) = (Vec::<Arc<Encoder>>::new(), Vec::new());
        for name in self.pretrained.iter().filter(|name| !name.eq_ignore_ascii_case("none")) {
            let encoder = shelf.named(name, progress)?;
            if encoders.iter().all(|other| other.pin.name != encoder.pin.name) {
                encoders.push(encoder);
            }
        }
        for name in DEFAULT_MODELS.iter().filter(|_| self.pretrained.is_empty()) {
            match shelf.named(name, progress) {
                Ok(encoder) => encoders.push(encoder),
                Err(cause) => left_out.push(format!("{cause:#}")),
            }
        }
        if encoders.is_empty() && !left_out.is_empty() {
            left_out.push("so auto uses the built-in methods alone".into());
        }
        Ok((encoders, left_out))
    }
}

pub(super) fn fit(fit: Fit, search: &Search, train: &[&Example], dev: Option<&[&Example]>) -> Result<Chosen> {
    let (encoders, left_out) = search.encoders(fit.shelf, fit.progress)?;
    let is_foreign = |example: &&&Example| fit.bundle.lexicon.tokenizer.is_unfamiliar(&example.text.source);
    if search.pretrained.is_empty() && 2 * train.iter().filter(is_foreign).count() > train.len() {
        fit.progress.note(&format!(
            "warning: the default pretrained models know English, and these texts do not look it; try --pretrained {MULTILINGUAL_MODEL}"
        ));
    }
    let split = hold_out(fit, train).filter(|_| dev.is_none());
    let (train, dev) = split.as_ref().map_or((train, dev), |(kept, held_out)| (kept, Some(held_out)));
    let own = |examples: &[&Example]| -> Vec<_> {
        examples
            .iter()
            .map(|&example| Example { text: example.text.with_terms(), ..example.clone() })
            .collect()
    };
    let mut field = Field {
        fit,
        budget: Budget::start(search.seconds),
        train: own(train),
        dev: dev.map(own),
        entrants: Vec::new(),
        left_out,
    };
    let lacks_highlights = !train.iter().any(|example| example.is_highlighted());
    for plans in &search.built_in {
        let plan = &plans[usize::from(lacks_highlights)];
        // The pretrained models, which tend to be better, get most of the time.
        field.enter(Kind::Method(plan.method), plan, if encoders.is_empty() { 1.0 } else { 0.3 })?;
    }
    let lenses = field.look_through(encoders);
    for pooling in [Pooling::Mean, Pooling::Attention].into_iter().filter(|_| !lenses.is_empty()) {
        field.enter(Kind::Head(pooling), fit.plan, if pooling == Pooling::Mean { 0.5 } else { 1.0 })?;
    }
    let mut chosen = field.stack(lenses);
    if split.is_some() {
        chosen.outcome.validation = Validation::HeldOut;
    }
    Ok(chosen)
}

fn hold_out<'a>(fit: Fit, train: &[&'a Example]) -> Option<(Vec<&'a Example>, Vec<&'a Example>)> {
    let count = Some(train.len() / HELD_OUT_ROWS).filter(|&count| count >= 5)?;
    let items = train.iter().map(|example| (&example.key, example.class));
    Some(split_off(train.iter().copied(), &folds(items, count, &mut fit.run().random("held out", 0))?, 0))
}

impl Field<'_> {
    /// Fits one candidate, in at most `share` of the time that is left. The first is fitted in any case.
    fn enter(&mut self, kind: Kind, plan: &Plan, share: f64) -> Result<()> {
        let mut plan = plan.clone();
        // A network can stop early at its best check, but cross-validation is all or nothing.
        plan.schedule.until = self.budget.after(if self.dev.is_some() { share } else { 1.0 });
        let is_late = || !self.entrants.is_empty() && self.budget.is_spent();
        if !is_late() {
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
        self.left_out.push(format!("the time ran out for {kind}"));
        Ok(())
    }

    /// Gives the rows their excerpts, and their vectors from as many of `encoders` as there is time for.
    fn look_through(&mut self, mut encoders: Vec<Arc<Encoder>>) -> Vec<Lens> {
        if encoders.is_empty() {
            return Vec::new();
        }
        let (fit, scout) = (self.fit, &self.entrants.last().expect("the first is always fitted").1);
        let texts =
            self.train.iter_mut().chain(self.dev.iter_mut().flatten()).map(|example| &mut example.text);
        let (model, calibration) = (&*scout.model, &scout.calibration);
        let scouted = fit.compute.capacity.map(inference_batches(texts, |text| text.size()), |mut batch| {
            let readings = model.read(&batch.iter().map(|text| &**text).collect::<Vec<_>>(), calibration);
            batch
                .iter_mut()
                .zip(readings)
                .for_each(|(text, reading)| text.excerpt = Excerpt::of(text, &reading.weights));
        });
        scouted.for_each(drop);

        // In this order, any first part of the rows stands for them all.
        let order = stratified_order(
            self.train.iter().map(|example| example.class),
            &mut fit.run().random("lens", 0),
        );
        let train: Vec<_> = order.iter().map(|&place| &self.train[place].text).collect();
        let dev: Option<Vec<_>> =
            self.dev.as_ref().map(|dev| dev.iter().map(|example| &example.text).collect());
        let rows = self.budget.afford(&mut encoders, &train, dev.as_deref(), &mut self.left_out);
        let mut examples: Vec<_> = std::mem::take(&mut self.train).into_iter().map(Some).collect();
        let mut taken: Vec<_> = order[..rows].iter().map(|&place| (place, examples[place].take())).collect();
        let train = taken.iter_mut().flat_map(|(_, example)| example);
        let mut texts: Vec<_> =
            train.chain(self.dev.iter_mut().flatten()).map(|example| &mut example.text).collect();
        let lenses =
            encoders.into_iter().map(|encoder| Lens::learn(encoder, &mut texts, fit.compute, fit.progress));
        let lenses = lenses.collect();
        taken.sort_by_key(|(place, _)| *place);
        self.train = taken.into_iter().flat_map(|(_, example)| example).collect();
        lenses
    }

    /// The heads, where there are any, tend to be best. The built-in methods must earn their place.
    fn expected_weights(&self) -> Vec<f64> {
        let is_head = self.entrants.iter().map(|(kind, _)| matches!(kind, Kind::Head(_)));
        match is_head.clone().filter(|&is_head| is_head).count() {
            0 => vec![1.0 / self.entrants.len() as f64; self.entrants.len()],
            heads => is_head.map(|is_head| f64::from(is_head) * HEADS_WEIGHT / heads as f64).collect(),
        }
    }

    fn stack(self, mut lenses: Vec<Lens>) -> Chosen {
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

        let (mut choice, mut models) =
            (Choice { left_out: self.left_out, ..Choice::default() }, Vec::<Box<dyn Model>>::new());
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
        Chosen { model: Box::new(Stack { members, lenses }), calibration, outcome, held_out: Vec::new() }
    }
}
