//! A bundle for one project's pages. It has seen the answers, so it is for display only.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use r2a_formats::QuestionRows;
use r2a_shared::api::LearntAttention;
use r2a_shared::bundle::{Bundle, BundleInfo};
use r2a_shared::lexicon::Lexicon;
use r2a_shared::model::R2a;
use r2a_shared::random::Random;
use r2a_shared::text::words;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::evidence::{Rationale, find_evidence, fit_teacher};
use super::examples::{example, hold_out};
use super::marked::{Marked, Task};
use super::training::{Encoder, train};
use crate::classifier::are_foreign;
use crate::texts::TextSample;
use crate::{ClassifierSet, QuestionClassifier, Run, Runtime, Training, vectors};

const UPDATES: usize = 1_000;
const BATCH_SIZE: usize = 32;
/// How many other texts have been highlighted. Practice items and a new question have none.
const COUNTED_TEXTS: [usize; 5] = [0, 30, 100, 200, 200];
/// The least share of an update's texts whose highlights are people's.
const PEOPLES_SHARE: f64 = 0.25;
/// The most words that the teacher reads, of annotated texts and again of others: about a minute on two cores.
const MAX_WORDS: usize = 100_000;
/// A longer text is left out, so that a few cannot use up those words.
const MAX_TEXT_WORDS: usize = MAX_WORDS / 10;
const MAX_ANNOTATED: usize = 500;

/// What a project's own attention learns from.
#[derive(Clone, Copy)]
pub struct ProjectTexts<'a> {
    pub answers: &'a [QuestionRows],
    /// In a random order. Some may be annotated.
    pub texts: &'a [String],
    /// By default, 1,000.
    pub updates: Option<usize>,
}

impl ProjectTexts<'_> {
    /// How many of `texts` it can use.
    pub const MAX_TEXTS: usize = 5_000;
}

/// Trains a copy of `start`. `training` is for the `auto` whose evidence stands in for highlights in the unannotated texts.
pub fn learn_project(
    start: &Bundle,
    project: ProjectTexts,
    training: &Training,
    runtime: &Runtime,
) -> Result<(Bundle, LearntAttention)> {
    let rows = || project.answers.iter().flat_map(|question| &question.rows);
    ensure!(
        rows().any(|row| Rationale::of_row(row).is_some()),
        "the attention learns from highlights, and there are none"
    );
    let annotated: HashSet<_> = rows().map(|row| row.text.as_str()).collect();
    let others = project.texts.iter().map(String::as_str).filter(|text| !annotated.contains(text));
    let others: Vec<_> = within_budget(others.take(ProjectTexts::MAX_TEXTS)).collect();
    let mut sample = TextSample::of(MAX_ANNOTATED);
    annotated.iter().for_each(|text| sample.add(text));
    let sample = sample.into_texts();
    let sample: HashSet<_> = within_budget(sample.iter().map(String::as_str)).collect();
    let sampled = |question: &QuestionRows| QuestionRows {
        rows: question.rows.iter().filter(|row| sample.contains(row.text.as_str())).cloned().collect(),
        name: question.name.clone(),
        ..*question
    };
    let sampled: Vec<_> = project.answers.iter().map(sampled).collect();
    let learnable: Vec<_> =
        (0..sampled.len()).filter(|&place| QuestionClassifier::can_learn(&sampled[place])).collect();

    let unlabelled: Vec<_> = others.iter().map(|&text| text.into()).collect();
    let training = &Training { unlabelled: &unlabelled, bundle: Some(start), ..training.clone() };
    let teacher =
        fit_teacher(&learnable.iter().map(|&place| &sampled[place]).collect::<Vec<_>>(), training, runtime)?;
    let mut by_teacher = vec![Vec::new(); sampled.len()];
    for (&place, found) in learnable.iter().zip(find_evidence(&teacher, &others, runtime.progress)?) {
        by_teacher[place] = found;
    }
    let mut by_people: Vec<Vec<_>> = project
        .answers
        .iter()
        .map(|question| question.rows.iter().filter_map(Rationale::of_row).collect())
        .collect();
    let has_evidence = by_teacher.iter().any(|found| !found.is_empty());
    let held_out = hold_out(if has_evidence { &mut by_teacher } else { &mut by_people });

    let is_foreign = are_foreign(&sample.iter().chain(&others).copied().collect::<Vec<_>>());
    let own_language = if is_foreign { lexicon_of(&teacher, runtime)? } else { None };
    let mut bundle = without_heads(start, own_language, training.seed, runtime);
    let updates = project.updates.unwrap_or(UPDATES);
    bundle.info.training = json!({"updates": updates, "seed": training.seed});
    bundle.model = learn(&bundle, [&by_people, &by_teacher], updates, training.seed, runtime)?;
    let examples =
        held_out.iter().filter_map(|(question, text)| example(text, &by_people[*question], [start, &bundle]));
    let count = |all: &[Vec<Rationale>]| {
        all.iter().flatten().map(|own| own.text).collect::<HashSet<_>>().len() as u64
    };
    let learnt = LearntAttention {
        highlighted_texts: count(&by_people),
        predicted_texts: count(&by_teacher),
        examples: examples.collect(),
    };
    Ok((bundle, learnt))
}

/// The first texts, less any that would take more than its share of the time.
fn within_budget<'a>(texts: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut left = MAX_WORDS;
    texts.filter(move |text| {
        let length = words(text).take(MAX_WORDS).count();
        let fits = length <= left.min(MAX_TEXT_WORDS);
        left -= if fits { length } else { 0 };
        fits
    })
}

/// The vocabulary of the teacher's multilingual model, if it has one, and its credit.
fn lexicon_of(teacher: &ClassifierSet, runtime: &Runtime) -> Result<Option<(Lexicon, String)>> {
    runtime.progress.begin("Making a vocabulary for the language", None);
    let choice = teacher.parts().find_map(|part| part.info.outcome.auto.as_ref());
    for pin in choice.iter().flat_map(|choice| &choice.pretrained) {
        if let Some(lexicon) = vectors::multilingual::lexicon_of(pin, runtime.progress)? {
            return Ok(Some((lexicon, vectors::credit(&pin.name))));
        }
    }
    runtime.progress.note("warning: the texts do not seem to be English, and no multilingual model was used, so the attention reads them in small pieces");
    Ok(None)
}

/// Another lexicon needs a new encoder.
fn without_heads(
    start: &Bundle,
    own_language: Option<(Lexicon, String)>,
    seed: u64,
    runtime: &Runtime,
) -> Bundle {
    let mut info = BundleInfo { tasks: Vec::new(), ..start.info.clone() };
    let mut model = R2a { heads: Vec::new(), ..start.model.clone() };
    let Some((lexicon, credit)) = own_language else {
        return Bundle { info, lexicon: start.lexicon.clone(), model };
    };
    let run = Run::new(&lexicon, &runtime.compute, seed, runtime.progress);
    model.encoder = R2a::new(lexicon.width(), [], &mut run.init("encoder")).encoder;
    info.vectors_credit = credit;
    Bundle { info, lexicon, model }
}

/// People's highlights and the teacher's are each by question.
fn learn(
    bundle: &Bundle,
    highlights: [&[Vec<Rationale>]; 2],
    updates: usize,
    seed: u64,
    runtime: &Runtime,
) -> Result<R2a> {
    let run = Run::new(&bundle.lexicon, &runtime.compute, seed, runtime.progress);
    let tokenizer = &bundle.lexicon.tokenizer;
    let random = &mut run.random("tasks", 0);
    let mark = |own: &Rationale| Marked::of_highlights(&tokenizer.tokenize(own.text).ok()?, &own.spans);
    let mut task = |texts: &Vec<Rationale>| {
        let drawn = texts.sample(random, ProjectTexts::MAX_TEXTS).filter_map(mark).collect();
        Task::new(drawn, &COUNTED_TEXTS, tokenizer, random)
    };
    let [by_people, by_teacher] = highlights.map(|all| all.iter().filter_map(&mut task).collect::<Vec<_>>());
    ensure!(!by_people.is_empty(), "no highlight covers a word");
    let [people, teacher] =
        [&by_people, &by_teacher].map(|tasks| tasks.iter().map(|task| task.texts.len() as f64).sum::<f64>());
    let peoples_share = PEOPLES_SHARE.max(people / (people + teacher));
    let draw = |random: &mut Random| {
        let one = |_| {
            let tasks = if random.random_bool(peoples_share) { &by_people } else { &by_teacher };
            Some(tasks.choose(random)?.draw(random))
        };
        (0..BATCH_SIZE).filter_map(one).collect()
    };
    train(bundle.model.clone(), Encoder::Trained, updates, draw, run)
}
