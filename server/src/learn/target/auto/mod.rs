//! `auto`: fits two built-in methods and two heads on pretrained models, and adds their log-odds
//! with weights that are fitted on held-out rows.

mod blend;
mod budget;
mod choice;
mod excerpt;
mod field;
mod head;
mod lens;
mod stack;

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;

pub use choice::Choice;
pub use excerpt::Excerpt;
pub(super) use stack::Stack;

use super::selection::Chosen;
use super::{Example, Fit, Plan, Validation};
use crate::learn::progress::Progress;
use crate::learn::sampling::{folds, split_off};
use crate::pretrained::{Encoder, Shelf};
use budget::Budget;
use choice::Kind;
use field::Field;
use head::Pooling;

/// One knows topics and the other sentiment. Held-out rows decide between them.
const DEFAULT_MODELS: [&str; 2] =
    ["sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"];
const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// From five times as many training rows, so many are held out in the place of cross-validation.
const HELD_OUT_ROWS: usize = 400;

/// What a plan for `auto` adds. Its own settings and schedule are the heads'.
#[derive(Clone, Debug, Serialize)]
pub struct Search {
    /// Each built-in candidate with highlights, and without.
    pub built_in: [[Plan; 2]; 2],
    /// By default, [`DEFAULT_MODELS`].
    pub pretrained: Vec<String>,
    pub seconds: Option<f64>,
}

impl Search {
    /// The models that could be opened, and a line for each other. One that the user named must open.
    pub fn encoders(
        &self,
        shelf: &Shelf,
        progress: &dyn Progress,
    ) -> Result<(Vec<Arc<Encoder>>, Vec<String>)> {
        let (mut encoders, mut left_out) = (Vec::<Arc<Encoder>>::new(), Vec::new());
        let is_none = |name: &String| name.eq_ignore_ascii_case("none");
        ensure!(
            self.pretrained.len() == 1 || !self.pretrained.iter().any(is_none),
            "--pretrained takes either models or \"none\", not both"
        );
        for name in self.pretrained.iter().filter(|name| !is_none(name)) {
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
        Ok((encoders, left_out))
    }
}

pub(super) fn fit(fit: Fit, search: &Search, train: &[&Example], dev: Option<&[&Example]>) -> Result<Chosen> {
    let (encoders, mut left_out) = search.encoders(fit.shelf, fit.progress)?;
    if encoders.is_empty() && !left_out.is_empty() {
        left_out.push("with no pretrained model, auto uses the built-in methods alone".into());
    }
    left_out.iter().for_each(|cause| fit.progress.note(&format!("warning: {cause}")));
    let is_foreign = |example: &&&Example| fit.bundle.lexicon.tokenizer.is_unfamiliar(&example.text.source);
    if search.pretrained.is_empty() && 2 * train.iter().filter(is_foreign).count() > train.len() {
        fit.progress.note(&format!(
            "warning: the default pretrained models know English, and these texts do not look it; try --pretrained {MULTILINGUAL_MODEL}"
        ));
    }
    let split = if dev.is_none() { hold_out(fit, train) } else { None };
    let (train, dev) = split.as_ref().map_or((train, dev), |(kept, held_out)| (kept, Some(held_out)));
    let mut field = Field::new(fit, Budget::start(search.seconds), train, dev, left_out);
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
