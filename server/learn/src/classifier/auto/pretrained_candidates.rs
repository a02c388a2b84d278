//! Two candidates for each pretrained model: its heads, and their logits for texts that they did not learn from.

use std::collections::HashSet;
use std::sync::Arc;

use super::budget::Budget;
use super::heads::{Features, Heads, TrainingSet, first_within, fit_together};
use crate::classifier::dev::Logits;
use crate::classifier::held_out::HeldOut;
use crate::classifier::selection::Folds;
use crate::classifier::{Example, Fit, Text, one_per_text};
use crate::pretrained::Encoder;
use crate::sampling::stratified_order;

const FOLDS: usize = 5;
/// Of the unlabelled texts. Each word must first be read by every model.
const UNLABELLED_WORDS: usize = 30_000;
/// With more labelled texts for each class, self-training adds nothing.
const TEXTS_A_CLASS: usize = 50;

pub struct PretrainedCandidates<'a> {
    fit: Fit<'a>,
    models: Vec<Features>,
    /// In a stratified order, so that any prefix has each class in its share.
    train: Vec<&'a Example>,
    unlabelled: Vec<&'a Text>,
}

/// The first of a fit's unlabelled texts. Which those are must not depend on which are labelled: a cross-fitted
/// text is then as likely to have been learnt from as any other, and shares stay unbiased.
fn unlabelled_for<'a>(fit: Fit<'a>, train: &[&Example]) -> Vec<&'a Text> {
    if one_per_text(train).len() > TEXTS_A_CLASS * fit.classes.len() {
        return Vec::new();
    }
    let labelled: HashSet<_> = train.iter().map(|example| &example.key).collect();
    let texts = fit.unlabelled.iter().filter(|text| (1..UNLABELLED_WORDS / 10).contains(&text.words.len()));
    let count = first_within(texts.clone(), UNLABELLED_WORDS);
    texts.take(count).filter(|text| !labelled.contains(&r2a_formats::Row::key_of(&text.source))).collect()
}

fn texts_of<'a>(examples: &[&'a Example]) -> Vec<&'a Text> {
    examples.iter().map(|example| &example.text).collect()
}

impl<'a> PretrainedCandidates<'a> {
    /// Reads the texts with as many of `encoders` as there is time for.
    pub fn read(
        fit: Fit<'a>,
        mut encoders: Vec<Arc<Encoder>>,
        train: &[&'a Example],
        dev: Option<&[&Example]>,
        budget: &Budget,
        left_out: &mut Vec<String>,
    ) -> Self {
        let classes = train.iter().map(|example| example.class);
        let order = stratified_order(classes, &mut fit.run().random("heads", 0));
        let mut unlabelled = unlabelled_for(fit, train);
        let mut train: Vec<_> = order.into_iter().map(|place| train[place]).collect();
        let dev = dev.map(texts_of);
        let (rows, spare_words) =
            budget.fit_in_time(&mut encoders, &texts_of(&train), dev.as_deref(), left_out);
        train.truncate(rows);
        unlabelled.truncate(first_within(unlabelled.iter().copied(), spare_words));
        fit.encoder_cache.make_room_for(&encoders);
        let texts = [texts_of(&train), unlabelled.clone(), dev.unwrap_or_default()].concat();
        let learn = |encoder| Features::learn(encoder, &texts, fit.compute.capacity, fit.progress);
        Self { fit, models: encoders.into_iter().map(learn).collect(), train, unlabelled }
    }

    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }

    pub fn unlabelled_texts(&self) -> usize {
        self.unlabelled.len()
    }

    /// By candidate.
    pub fn expected_weights(&self) -> Vec<f64> {
        let shares = TrainingSet::new(&self.train, &[], self.fit.classes.len()).expected_shares();
        shares.map(|share| f64::from(share) / self.models.len() as f64).repeat(self.models.len())
    }

    fn fit_to(&self, examples: &[&Example]) -> Vec<Heads> {
        let Fit { definitions, classes, compute, progress, .. } = self.fit;
        let set = TrainingSet::new(examples, definitions, classes.len());
        fit_together(&self.models, set, &self.unlabelled, compute.capacity, progress)
    }

    /// Each model's heads, from the training rows and these.
    pub fn fit_with(&self, more: &[&Example]) -> Vec<Heads> {
        self.fit.progress.begin("Fitting the heads", None);
        self.fit_to(&[&self.train[..], more].concat())
    }

    /// Each candidate's logits for the dev texts.
    pub fn on_dev(&self, heads: &[Heads], dev: &[&Example]) -> Vec<HeldOut> {
        let examples = one_per_text(dev);
        let logits = |heads: &Heads| heads.logits(&texts_of(&examples), self.fit.compute.capacity);
        heads.iter().flat_map(logits).map(|logits| held_out(&examples, logits, Vec::new())).collect()
    }

    /// Each candidate's logits for the training texts, unless those are too few. `train` is in the order that the other candidates have.
    pub fn cross_validated(&self, train: &[&Example]) -> Option<Vec<HeldOut>> {
        let folds = Folds::deal(self.fit, train, FOLDS)?;
        let mut all = vec![vec![Vec::new(); folds.texts.len()]; 2 * self.models.len()];
        self.fit.progress.begin("Cross-validating the heads", Some(FOLDS));
        for fold in 0..FOLDS {
            let places = folds.texts_in(fold);
            let examples: Vec<_> = places.iter().map(|&place| folds.texts[place]).collect();
            let keys: HashSet<_> = examples.iter().map(|example| &example.key).collect();
            let kept: Vec<_> =
                self.train.iter().copied().filter(|example| !keys.contains(&example.key)).collect();
            let predict = |heads: Heads| heads.logits(&texts_of(&examples), self.fit.compute.capacity);
            for (found, logits) in self.fit_to(&kept).into_iter().flat_map(predict).zip(&mut all) {
                places.iter().zip(found).for_each(|(&place, own)| logits[place] = own);
            }
            self.fit.progress.reached(fold + 1);
        }
        Some(
            all.into_iter()
                .map(|logits| held_out(&folds.texts, logits, folds.lone_classes.clone()))
                .collect(),
        )
    }
}

/// The heads have no setting to choose, so no text has a part in any choice.
fn held_out(examples: &[&Example], logits: Logits, lone_classes: Vec<usize>) -> HeldOut {
    let classes = examples.iter().map(|example| example.class).collect();
    HeldOut { lone_classes, ..HeldOut::new(classes, logits.clone(), |_, _| logits.clone()) }
}
