//! The candidates that have been fitted, and the validation rows that they are scored on.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::blend::Blend;
use super::budget::Budget;
use super::choice::{Candidate, Choice, Kind};
use super::heads::Heads;
use super::pretrained_candidates::PretrainedCandidates;
use super::stack::Stack;
use crate::classifier::calibration::Calibration;
use crate::classifier::dev::Scorer;
use crate::classifier::held_out::HeldOut;
use crate::classifier::selection::Chosen;
use crate::classifier::{Example, Fit, Outcome, Plan, Setting, Validation};
use crate::pretrained::Encoder;
use crate::sampling::grouped;

pub struct EnsembleBuilder<'a> {
    fit: Fit<'a>,
    budget: Budget,
    train: &'a [&'a Example],
    dev: Option<&'a [&'a Example]>,
    methods: Vec<(Plan, Chosen)>,
    pretrained: Option<PretrainedCandidates<'a>>,
    /// One for each of its models.
    heads: Vec<Heads>,
    /// Two for each.
    heads_held_out: Option<Vec<HeldOut>>,
    left_out: Vec<String>,
}

impl<'a> EnsembleBuilder<'a> {
    /// The rows must have their terms.
    pub fn new(
        fit: Fit<'a>,
        budget: Budget,
        train: &'a [&'a Example],
        dev: Option<&'a [&'a Example]>,
    ) -> Self {
        Self {
            fit,
            budget,
            train,
            dev,
            methods: Vec::new(),
            pretrained: None,
            heads: Vec::new(),
            heads_held_out: None,
            left_out: Vec::new(),
        }
    }

    /// Fits a built-in method, in the time that is left. The first is fitted in any case.
    pub fn fit_method(&mut self, plan: &Plan) -> Result<()> {
        let mut plan = Plan { validates: self.fit.plan.validates, ..plan.clone() };
        // A network can stop early at its best check, but cross-validation is all or nothing.
        plan.schedule.until = self.budget.end();
        let is_late =
            || !self.methods.is_empty() && plan.schedule.until.is_some_and(|until| Instant::now() >= until);
        if !is_late() {
            self.fit.progress.note(&format!("Candidate: {}", plan.method));
            let chosen =
                (plan.method.definition().fit)(Fit { plan: &plan, ..self.fit }, self.train, self.dev)?;
            if self.dev.is_some() || !is_late() {
                self.methods.push((plan, chosen));
                return Ok(());
            }
        }
        self.left_out.push(format!("the time ran out for {}, so it is left out", plan.method));
        Ok(())
    }

    /// Fits heads on as many of `encoders` as there is time for, and says whether that is any.
    pub fn fit_heads(&mut self, encoders: Vec<Arc<Encoder>>) -> bool {
        let Self { fit, train, dev, .. } = *self;
        let pretrained =
            PretrainedCandidates::read(fit, encoders, train, dev, &self.budget, &mut self.left_out);
        if pretrained.is_empty() {
            return false;
        }
        self.heads = pretrained.fit_with(&[]);
        self.heads_held_out = match dev {
            Some(dev) => Some(pretrained.on_dev(&self.heads, dev)),
            None => fit.plan.validates.then(|| pretrained.cross_validated(train)).flatten(),
        };
        self.pretrained = Some(pretrained);
        true
    }

    /// The heads, where there are any, tend to be best. The built-in methods must earn their place.
    fn expected_weights(&self) -> Vec<f64> {
        let of_method = f64::from(self.heads.is_empty()) / self.methods.len() as f64;
        let of_heads = self.pretrained.iter().flat_map(PretrainedCandidates::expected_weights);
        self.methods.iter().map(|_| of_method).chain(of_heads).collect()
    }

    /// Each candidate's, if they all have some.
    fn held_out(&self) -> Option<Vec<&HeldOut>> {
        let of_methods = self.methods.iter().map(|(_, chosen)| chosen.held_out.as_ref());
        of_methods
            .chain((0..2 * self.heads.len()).map(|place| Some(&self.heads_held_out.as_ref()?[place])))
            .collect()
    }

    /// The heads' threshold is about right for texts like their own, if the classes are equally common.
    /// A few dozen held-out texts would then only unsettle it.
    fn calibration_precision(&self) -> f64 {
        const MOST: f64 = 10.0;
        if self.heads.is_empty() || self.dev.is_some() || self.fit.class_shares.is_some() {
            return 1.0;
        }
        let sizes: Vec<_> = grouped(self.train, |example| example.class).iter().map(Vec::len).collect();
        let [least, most] = [sizes.iter().min(), sizes.iter().max()].map(|size| *size.unwrap_or(&1) as f64);
        MOST.powf(least / most)
    }

    /// With no held-out texts, the weights are those expected.
    fn blend(&self) -> (Blend, Option<HeldOut>) {
        let expected = self.expected_weights();
        let mut scorer = Scorer::new(self.fit);
        scorer.precision = self.calibration_precision();
        let Some(candidates) = self.held_out() else {
            return (Blend::new(&[], &expected, &[], &[], scorer), None);
        };
        let classes = &candidates[0].classes;
        let logits: Vec<_> = candidates.iter().map(|own| &own.logits).collect();
        let blend = Blend::new(&logits, &expected, classes, &vec![true; classes.len()], scorer);
        let held_out = HeldOut::new(classes.clone(), blend.logits.clone(), |part, is_used| {
            let logits: Vec<_> = candidates.iter().map(|own| &own.without_part[part]).collect();
            Blend::new(&logits, &expected, classes, is_used, scorer).logits
        });
        (blend, Some(HeldOut { lone_classes: candidates[0].lone_classes.clone(), ..held_out }))
    }

    /// Once the dev rows have made the choices, fits the candidates again, to them too.
    pub fn learn_from_dev(&mut self) -> Result<()> {
        let weights = self.blend().0.weights;
        let dev = self.dev.unwrap_or_default();
        for ((plan, chosen), _) in self.methods.iter_mut().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let mut plan = Plan { middle: chosen.outcome.setting.clone(), validates: false, ..plan.clone() };
            // A plan that does not validate takes half of its most steps.
            plan.schedule.max_steps = Some(2 * chosen.outcome.steps);
            let fit = Fit { plan: &plan, ..self.fit };
            chosen.model = (plan.method.definition().fit)(fit, &[self.train, dev].concat(), None)?.model;
        }
        if let Some(pretrained) = &self.pretrained {
            self.heads = pretrained.fit_with(dev);
        }
        Ok(())
    }

    pub fn stack(self) -> Chosen {
        let (Blend { weights, calibration, .. }, held_out) = self.blend();
        let classes = self.fit.classes.len();
        let dev = held_out.as_ref().map(HeldOut::score);
        let validation = if dev.is_some() { self.methods[0].1.outcome.validation } else { Validation::None };
        let count = |class| held_out.iter().flat_map(|own| &own.classes).filter(|&&own| own == class).count();
        let mut choice = Choice {
            left_out: self.left_out,
            validation_rows: (0..classes).map(count).collect(),
            ..Choice::default()
        };
        let mut stack = Stack::default();
        let (of_methods, of_heads) = weights.split_at(self.methods.len());
        for ((plan, Chosen { model, calibration, outcome, .. }), &weight) in
            self.methods.into_iter().zip(of_methods)
        {
            let Outcome { setting, dev, .. } = outcome;
            let candidate = Candidate { kind: Kind::Method(plan.method), weight, setting, dev, calibration };
            stack.methods.extend((weight > 0.0).then(|| (candidate.clone(), model)));
            choice.candidates.push(candidate);
        }
        let mut scores = self.heads_held_out.iter().flatten().map(HeldOut::score);
        for (heads, weights) in self.heads.into_iter().zip(of_heads.chunks(2)) {
            let pin = &heads.encoder().pin;
            choice.candidates.extend(Kind::on(pin).into_iter().zip(weights).map(|(kind, &weight)| {
                Candidate {
                    kind,
                    weight,
                    setting: Setting::default(),
                    dev: scores.next(),
                    calibration: Calibration::identity(classes),
                }
            }));
            if weights.iter().any(|&weight| weight > 0.0) {
                choice.pretrained.push(pin.clone());
                choice.unlabelled =
                    self.pretrained.as_ref().map_or(0, PretrainedCandidates::unlabelled_texts);
                stack.heads.push((choice.weights_on(pin), heads));
            }
        }
        let outcome = Outcome { setting: Setting::default(), steps: 0, validation, dev, auto: Some(choice) };
        Chosen { model: Box::new(stack), calibration, outcome, held_out }
    }
}
