//! `auto`: fits an SVM and heads on each pretrained model, and adds their log-odds with weights that are fitted on held-out rows.

mod blend;
mod budget;
mod choice;
mod ensemble_builder;
mod heads;
mod models;
mod pretrained_candidates;
mod projected;
mod search;
mod stack;

use anyhow::Result;
use budget::Budget;
pub use choice::Choice;
use ensemble_builder::EnsembleBuilder;
pub use models::{ModelSet, SENTIMENT, TOPICS, are_foreign, open_encoders};
use r2a_shared::archive::ArchiveError;
pub use search::{BUILT_IN, Search};
pub(super) use stack::Stack;

use super::definition::{Definition, Supervision};
use super::selection::Chosen;
use super::setting::LAMBDA;
use super::{Example, Fit, Validation, one_per_text};
use crate::sampling::{folds, split_off};

pub(super) const AUTO: Definition = Definition {
    title: Some("a mix of several (recommended)"),
    is_neural: true,
    is_random: true,
    needs: Supervision::Labels,
    grid: |_| &[(LAMBDA, &[1.0])],
    fit,
    profiles: None,
    // Its file lists the candidates, and `Stack` loads those.
    load: |_, _, _, _| Err(ArchiveError::damaged("auto", "is missing")),
};

/// From five times as many training texts, so many are held out in the place of cross-validation.
const HELD_OUT_TEXTS: usize = 400;
/// The vectors of more words may not stay in memory, and each fit would read them again.
const MANY_WORDS: usize = 600_000;

fn fit(fit: Fit, train: &[&Example], dev: Option<&[&Example]>) -> Result<Chosen> {
    let search = fit.plan.search.as_ref().expect("a plan for auto has a search");
    let texts = train.iter().map(|example| &example.text).chain(fit.unlabelled);
    let texts: Vec<_> = texts.map(|text| text.source.as_str()).collect();
    let encoders =
        open_encoders(&search.pretrained, search.precision, &texts, fit.encoder_cache, fit.progress)?;
    let [own_train, own_dev] = [train, dev.unwrap_or_default()].map(|examples| {
        let with_terms =
            |example: &&Example| Example { text: example.text.with_terms(), ..(*example).clone() };
        examples.iter().map(with_terms).collect::<Vec<_>>()
    });
    let [train, own_dev] = [&own_train, &own_dev].map(|examples| examples.iter().collect::<Vec<_>>());
    let is_large = train.iter().map(|example| example.text.words.len()).sum::<usize>() > MANY_WORDS;
    let split = if dev.is_none() && fit.plan.validates { hold_out(fit, &train, is_large) } else { None };
    let (train, dev) = match &split {
        Some((kept, held_out)) => (kept, Some(&held_out[..])),
        None => (&train, dev.and(Some(&own_dev[..]))),
    };
    let mut builder = EnsembleBuilder::new(fit, Budget::start(search.seconds), train, dev);
    let lacks_highlights = !train.iter().any(|example| example.is_highlighted());
    if lacks_highlights {
        fit.progress.note("No row has a highlight, so the candidates learn from the labels alone");
    }
    let [svm, network] = search.built_in.each_ref().map(|plans| &plans[usize::from(lacks_highlights)]);
    builder.fit_method(svm)?;
    if !builder.fit_heads(encoders) {
        fit.run().warn_of_unknown_words(train.iter().map(|example| &example.text.pieces.ids[..]));
        builder.fit_method(network)?;
    }
    let is_worth_refitting =
        |(kept, held_out): &(Vec<_>, Vec<_>)| !is_large || kept.len() < 10 * held_out.len();
    if split.as_ref().is_some_and(is_worth_refitting) && search.seconds.is_none() {
        builder.learn_from_dev()?;
    }
    let mut chosen = builder.stack();
    if split.is_some() {
        chosen.outcome.validation = Validation::HeldOut;
    }
    Ok(chosen)
}

fn hold_out<'a>(
    fit: Fit,
    train: &[&'a Example],
    is_large: bool,
) -> Option<(Vec<&'a Example>, Vec<&'a Example>)> {
    let count = Some(one_per_text(train).len() / HELD_OUT_TEXTS)
        .filter(|&count| count >= 5)
        .or(is_large.then_some(5))?;
    let items = train.iter().map(|example| (&example.key, example.class));
    Some(split_off(train.iter().copied(), &folds(items, count, &mut fit.run().random("held out", 0))?, 0))
}
