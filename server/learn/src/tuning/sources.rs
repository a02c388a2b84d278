//! A generator for any field, from the highlights of several.

use anyhow::{Context, Result, ensure};
use r2a_formats::QuestionRows;
use r2a_shared::bundle::Bundle;
use r2a_shared::model::{Batch, Dropout, Head, R2a, values};
use r2a_shared::random::Random;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::cues::made_up_task;
use super::evidence::{Rationale, find_evidence, fit_teacher};
use super::marked::{Marked, Task};
use super::training::{Encoder, train};
use crate::document::tokenize;
use crate::sampling::inference_batches;
use crate::{Run, Runtime, Training};

const UPDATES: usize = 4_000;
/// An update has so many texts of the sources, and as many of made-up tasks.
const TEXTS: usize = 48;
/// It has so many more of the bundle's own tasks, so that on those the generator stays near the heads.
const OWN_TEXTS: usize = 32;
/// How many other texts have been highlighted. In the playground, and as a project begins, there are none.
const COUNTED_TEXTS: [usize; 8] = [0, 0, 0, 0, 10, 30, 100, 200];
const MADE_UP_TASKS: usize = 400;
/// A source is drawn from by the square root of its size, up to this. Given an equal share, a small one is learnt by heart, and that does not carry over.
const LARGE_SOURCE: usize = 2_000;

/// A task's rows.
pub struct TuningSource {
    pub name: String,
    pub rows: QuestionRows,
}

/// The bundle with a new generator, which owes nothing to its earlier one. Its encoder and heads stay as they are.
pub fn tune(
    bundle: &Bundle,
    sources: &[TuningSource],
    updates: Option<usize>,
    training: &Training,
    runtime: &Runtime,
) -> Result<Bundle> {
    ensure!(!sources.is_empty(), "tuning needs a source");
    let run = Run::new(&bundle.lexicon, &runtime.compute, training.seed, runtime.progress);
    let tokenizer = &bundle.lexicon.tokenizer;
    let random = &mut run.random("tasks", 0);
    // The bundle's own tasks are one field, and together count as one source.
    let mut own = Vec::new();
    let mut others = Vec::new();
    for source in sources {
        let head = bundle
            .info
            .tasks
            .iter()
            .position(|task| task.name == source.name)
            .map(|place| &bundle.model.heads[place]);
        let texts = match head {
            Some(head) => by_head(source, head, bundle, run)?,
            None => by_highlights(source, bundle, training, runtime)?,
        };
        let task = Task::new(texts, &COUNTED_TEXTS, tokenizer, random)
            .with_context(|| format!("{} has nothing highlighted", source.name))?;
        run.progress.note(&format!("{}: {} highlighted texts", source.name, task.texts.len()));
        if head.is_some() { own.push(task) } else { others.push(task) }
    }
    let fields: Vec<_> = others.iter().map(std::slice::from_ref).chain([&own[..]]).collect();
    let tasks: Vec<_> = fields.iter().copied().flatten().collect();
    let make_up = |source: &&Task| made_up_task(source, tokenizer, random);
    let made_up: Vec<_> = tasks.iter().cycle().take(MADE_UP_TASKS).filter_map(make_up).collect();
    let size = |field: &&[Task]| {
        (field.iter().map(|task| task.texts.len()).sum::<usize>().min(LARGE_SOURCE) as f64).sqrt()
    };
    let draw = |random: &mut Random| {
        let mut texts = Vec::new();
        for _ in 0..OWN_TEXTS {
            texts.extend(own.choose(random).map(|task| task.draw(random)));
        }
        for _ in 0..TEXTS {
            let field = fields.choose_weighted(random, size).expect("there is a source");
            for tasks in [*field, &made_up] {
                texts.extend(tasks.choose(random).map(|task| task.draw(random)));
            }
        }
        // So that the attention from a text alone means something too.
        texts.extend(tasks.choose(random).map(|task| task.draw_unmarked(random)));
        texts
    };
    let blank = R2a::new(bundle.lexicon.width(), [], &mut run.init("generator"));
    let model =
        R2a { invariant_map: blank.invariant_map, generator: blank.generator, ..bundle.model.clone() };
    let updates = updates.unwrap_or(UPDATES);
    let model = train(model, Encoder::Frozen, updates, draw, run)?;
    let names: Vec<_> = sources.iter().map(|source| &source.name).collect();
    let mut info = bundle.info.clone();
    if let Some(earlier) = info.training.as_object_mut() {
        earlier.insert("tuning".into(), json!({"sources": names, "updates": updates, "seed": training.seed}));
    }
    Ok(Bundle { info, lexicon: bundle.lexicon.clone(), model })
}

/// As in the paper, the generator imitates the head.
fn by_head(source: &TuningSource, head: &Head, bundle: &Bundle, run: Run) -> Result<Vec<Marked>> {
    let mut texts = source
        .rows
        .rows
        .iter()
        .map(|row| tokenize(row, &run.lexicon.tokenizer))
        .collect::<Result<Vec<_>>>()?;
    texts.retain(|tokens| !tokens.ids.is_empty());
    let mut marked = Vec::new();
    for texts in inference_batches(&texts, |tokens| tokens.ids.len()) {
        let batch = Batch::new(
            texts.iter().map(|tokens| &tokens.ids[..]),
            run.lexicon,
            &mut Dropout::off(),
            run.device,
        );
        let attention =
            head.forward(bundle.model.encode(&batch), &batch.lengths, &mut Dropout::off()).attention;
        let weights = values(attention.sum_dim(0));
        let own = texts.iter().zip(batch.lengths.ranges());
        marked.extend(own.filter_map(|(tokens, pieces)| Marked::of_attention(tokens, &weights[pieces])));
    }
    Ok(marked)
}

/// People's, or else `auto`'s evidence.
fn by_highlights(
    source: &TuningSource,
    bundle: &Bundle,
    training: &Training,
    runtime: &Runtime,
) -> Result<Vec<Marked>> {
    let rows = &source.rows.rows;
    let mut highlighted: Vec<_> = rows.iter().filter_map(Rationale::of_row).collect();
    if highlighted.is_empty() {
        runtime.progress.note(&format!("{} has no highlights, so auto's evidence stands in", source.name));
        let teacher = fit_teacher(&[&source.rows], training, runtime)?;
        let texts: Vec<_> = rows.iter().map(|row| row.text.as_str()).collect();
        highlighted = find_evidence(&teacher, &texts, runtime.progress)?.concat();
    }
    let mark = |own: &Rationale| {
        Marked::of_highlights(&bundle.lexicon.tokenizer.tokenize(own.text).ok()?, &own.spans)
    };
    Ok(highlighted.iter().filter_map(mark).collect())
}
