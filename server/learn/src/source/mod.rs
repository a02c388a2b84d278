//! Trains R2A on source tasks and, if there is any, unlabelled text from the target domain.

mod figures;
mod losses;
mod settings;
mod state;
mod task;
mod update;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use burn::module::Module;
pub use figures::DevFigures;
use r2a_shared::model::R2a;
pub use settings::{Settings, Weights};
use state::State;
pub use task::SourceTask;
use update::Problem;

use super::rationalizer::rationalize;
use super::{Run, fingerprint};

const PHASES: [&str; 2] = ["critic", "model"];

/// Returns the model at its best dev check. It resumes from `checkpoint` if that exists, and
/// rewrites it after each task's rationales and each check.
pub fn train(
    tasks: &mut [SourceTask],
    unlabelled: Vec<Vec<u32>>,
    settings: &Settings,
    checkpoint: &Path,
    run: Run,
) -> Result<(R2a, DevFigures)> {
    let unlabelled = settings.cut(unlabelled);
    // One text's vectors tell one embedding table from another.
    let vectors = run.lexicon.embed(&tasks[0].train[0].ids);
    let mut state = State::new(tasks, fingerprint(&(&*tasks, &unlabelled, vectors, settings, run.seed)), run);
    if checkpoint.exists() {
        state = state.resume(checkpoint, run)?;
        run.progress.note(&format!(
            "Resuming from {} at update {}",
            checkpoint.display(),
            state.position.updates
        ));
    }
    for (index, task) in tasks.iter_mut().enumerate() {
        let is_new = index == state.position.rationales.len();
        let before = task.train.len();
        if is_new {
            let complete = task.documents().all(|document| document.marks.is_some());
            let machine = if complete { Vec::new() } else { rationalize(task, &settings.rationalizer, run)? };
            state
                .position
                .rationales
                .push(machine.iter().map(|marks| marks.as_deref().map(to_bits)).collect());
        }
        let machine = state.position.rationales[index].iter().map(|bits| bits.as_deref().map(from_bits));
        task.fill_rationales(&machine.collect::<Vec<_>>())?;
        if is_new {
            state.save(checkpoint)?;
        }
        if task.train.len() < before {
            run.progress.note(&format!(
                "{}: the clean-up discarded {} texts",
                task.about.name,
                before - task.train.len()
            ));
        }
        let name = &task.about.name;
        let texts = task.train.len();
        let marked = 100.0 * task.marked_share();
        run.progress
            .note(&format!("{name}: rationales mark {marked:.0}% of the pieces in {texts} training texts"));
    }

    let problem = Problem::new(tasks, &unlabelled, settings, run);
    let schedule = &settings.schedule;
    let mut streams = PHASES.map(|phase| problem.streams(phase));
    run.progress.begin("R2A", schedule.max_steps);
    while !schedule.is_over(state.position.updates, &state.position.overall) {
        problem.update(&mut state, &mut streams);
        let updates = state.position.updates;
        run.progress.reached(updates);
        if schedule.checks_at(updates) {
            let dev = DevFigures::measure(&problem, &state.model.valid(), &state.critic.valid(), updates);
            let loss = dev.label_loss;
            let figures = dev.to_string();
            state.observe(dev, &settings.weights)?;
            state.save(checkpoint)?;
            run.progress.figures(loss, &figures);
        }
    }
    Ok((state.best, state.position.best))
}

/// Makes the same updates as [`train`] and nothing else, and gives the seconds that each took, and the dev figures after them.
/// A text without a rationale counts as one with no marks, which is as much work.
pub fn time_updates(
    tasks: &[SourceTask],
    unlabelled: Vec<Vec<u32>>,
    settings: &Settings,
    run: Run,
) -> Result<(Vec<f64>, DevFigures)> {
    let unlabelled = settings.cut(unlabelled);
    let problem = Problem::new(tasks, &unlabelled, settings, run);
    let mut state = State::new(tasks, String::new(), run);
    let mut streams = PHASES.map(|phase| problem.streams(phase));
    let time = |_| {
        let start = Instant::now();
        problem.update(&mut state, &mut streams);
        run.device.sync()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let times: Vec<_> =
        (0..settings.schedule.max_steps.unwrap_or_default()).map(time).collect::<Result<_>>()?;
    let dev = DevFigures::measure(&problem, &state.model.valid(), &state.critic.valid(), times.len());
    Ok((times, dev))
}

fn to_bits(marks: &[bool]) -> String {
    marks.iter().map(|&mark| if mark { '1' } else { '0' }).collect()
}

fn from_bits(bits: &str) -> Vec<bool> {
    bits.chars().map(|bit| bit == '1').collect()
}
