//! Whether one annotator's style predicts another's highlights, on texts that the model has not seen.

use anyhow::{Context, Result, ensure};
use r2a_formats::Row;
use r2a_learn::Classifier;
use r2a_learn::classifier::annotator::Profile;
use r2a_learn::classifier::{Example, runs};
use r2a_learn::sampling::{folds, split_off};
use r2a_shared::classroom::{Marker, Marking};
use r2a_shared::random::{Random, seeded};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lab::training;
use super::report::{Findings, Table, or_dash};
use super::task::Task;
use super::{Arm, Experiment, Lab};

/// A table of every annotator by every other can be read only up to a point.
const MAX_ANNOTATORS: usize = 12;
/// The texts that the classroom gets.
const MAX_SHOWN: usize = 5;

#[derive(Serialize, Deserialize)]
struct Transfer {
    annotators: Vec<Profile>,
    /// Bits a word, by the annotator who made the highlights and then by the style that predicts them.
    bits: Vec<Vec<Option<f64>>>,
    /// Each shown text's word weights for its label.
    evidence: Vec<Vec<f64>>,
}

pub fn run(experiment: &Experiment, lab: &Lab, findings: &mut Findings) -> Result<()> {
    if experiment.simulate {
        findings.notes.push(
            "These annotators are simulated. Each text goes to one of four, who keeps the real highlights, cuts each to its \
             last two words, widens each to its sentence, or moves each to a random place."
                .into(),
        );
    }
    for (task, arm) in
        experiment.tasks.iter().flat_map(|task| experiment.arms.iter().map(move |arm| (task, arm)))
    {
        let plan = arm.options.plan(arm.method, task.train.len())?;
        let rows = experiment.shown.as_deref().unwrap_or(&task.test);
        let rows = &rows[..rows.len().min(MAX_SHOWN)];
        let shown = Example::all(rows, &task.classes, None)?;
        let key = ("styles", &plan, &task.train, &task.dev, experiment.simulate, rows, lab.seed);
        let Transfer { annotators, bits, evidence } =
            lab.store.remembered(&key, || measure(lab, arm, task, experiment.simulate, &shown))?;
        for ((row, example), evidence) in rows.iter().zip(&shown).zip(evidence) {
            findings.exhibits.markings.push(Marking {
                about: findings.about.clone(),
                text: row.text.clone(),
                label: task.classes.labels[example.class].to_string(),
                markers: annotators.iter().map(|annotator| marker(annotator, &evidence)).collect(),
            });
        }
        let mut styles = Table::new(
            format!("{}: what {} has learnt of each annotator", task.name, arm.name),
            "annotator",
            ["texts", "style"],
        );
        let caption = format!(
            "{}: bits a word to predict the highlights in a held-out fifth of the texts, by whose style is used; fewer is better",
            task.name
        );
        let mut transfer =
            Table::new(caption, "highlights of", annotators.iter().map(|annotator| &annotator.name));
        for (annotator, bits) in annotators.iter().zip(&bits) {
            styles.push(&annotator.name, [annotator.texts.to_string(), annotator.description.clone()]);
            transfer.push(
                &annotator.name,
                bits.iter().map(|bits| or_dash(&bits.map(|bits| format!("{bits:.3}")))),
            );
        }
        findings.tables.extend([styles, transfer]);
        findings.results.push(json!({"method": arm.name, "task": task.name, "simulated": experiment.simulate, "annotators": annotators, "bits": bits}));
    }
    Ok(())
}

fn marker(annotator: &Profile, evidence: &[f64]) -> Marker {
    let (chances, marks) = annotator.expect(evidence);
    let chances = chances.into_iter().map(|chance| chance as f32).collect();
    Marker { name: annotator.name.clone(), description: annotator.description.clone(), chances, marks }
}

fn measure(lab: &Lab, arm: &Arm, task: &Task, simulate: bool, shown: &[Example]) -> Result<Transfer> {
    let mut all = Example::all(&task.train, &task.classes, None)?;
    let random = &mut seeded(lab.seed, "styles", 0);
    let fold_of = folds(all.iter().map(|example| (&example.key, example.class)), 5, random);
    let fold_of = fold_of.with_context(|| format!("{} has too few texts to hold out a fifth", task.name))?;
    for (number, example) in all.iter_mut().filter(|_| simulate).enumerate() {
        // Rows often alternate between two classes, and each annotator should get both.
        restyle(example, number / 2 % 4, random);
    }
    let (_, held_out) = split_off(&all, &fold_of, 0);
    let restyled = |(row, example): (&Row, &Example)| Row {
        annotator: Some(example.annotator.clone()),
        rationales: example.highlights.clone(),
        ..row.clone()
    };
    let (kept, _) = split_off(task.train.iter().zip(&all).map(restyled), &fold_of, 0);
    let known = lab.bundle(arm, task)?;
    let fitted = Classifier::fit(&kept, &training(arm, task, &known.bundle, lab.seed), &lab.runtime())?;
    let mut annotators = fitted.info.annotators.clone();
    ensure!(
        annotators.len() > 1,
        "{} has one annotator; give its rows an \"annotator\", or set simulate = true",
        task.name
    );
    if annotators.len() > MAX_ANNOTATORS {
        lab.progress.note(&format!(
            "Comparing the {MAX_ANNOTATORS} of {} annotators who have the most texts",
            annotators.len()
        ));
        annotators.sort_by_key(|annotator| std::cmp::Reverse(annotator.texts));
        annotators.truncate(MAX_ANNOTATORS);
    }
    let row = |author: &Profile| {
        let own = held_out.iter().filter(|example| example.annotator == author.name);
        let texts: Vec<_> = own
            .filter_map(|example| fitted.word_support(&example.text, example.class).zip(example.word_marks()))
            .collect();
        let words: usize = texts.iter().map(|(_, marks)| marks.len()).sum();
        let bits = |style: &Profile| {
            let nats: f64 =
                texts.iter().map(|(evidence, marks)| -style.log_likelihood(evidence, marks)).sum();
            (words > 0).then(|| nats / std::f64::consts::LN_2 / words as f64)
        };
        annotators.iter().map(bits).collect()
    };
    let evidence =
        shown.iter().filter_map(|example| fitted.word_support(&example.text, example.class)).collect();
    Ok(Transfer { bits: annotators.iter().map(row).collect(), annotators, evidence })
}

/// Puts the example's highlights in one of four simulated styles.
fn restyle(example: &mut Example, style: usize, random: &mut Random) {
    let Some(real) = example.word_marks() else { return };
    let terms = &example.text.terms;
    let mut marks = vec![false; real.len()];
    let is_stop = |term: &String| matches!(term.as_str(), "." | "!" | "?");
    for run in runs(&real) {
        let span = match style {
            0 => run,
            1 => run.end.saturating_sub(2).max(run.start)..run.end,
            2 => {
                let start = terms[..run.start].iter().rposition(is_stop).map_or(0, |stop| stop + 1);
                start
                    ..terms[run.end - 1..].iter().position(is_stop).map_or(terms.len(), |stop| run.end + stop)
            }
            _ => {
                let start = random.random_range(0..=terms.len() - run.len());
                start..start + run.len()
            }
        };
        marks[span].fill(true);
    }
    example.annotator = ["original", "sparing", "generous", "careless"][style].into();
    example.highlights = Some(example.text.spans(&marks));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simulated_styles_cut_and_widen_the_real_highlight() {
        let restyled = |style| {
            let (text, highlights) = r2a_shared::text::from_brackets("Hi . It [is so dull] now . Bye");
            let rows = [r2a_formats::Row::labelled(&text, "bad", &highlights)];
            let classes = r2a_formats::Classes::of(&rows[0].label);
            let mut example = Example::all(&rows, &classes, None).unwrap().remove(0);
            restyle(&mut example, style, &mut seeded(0, "test", 0));
            runs(&example.word_marks().unwrap()).next().unwrap()
        };
        assert_eq!([0, 1, 2].map(restyled), [3..6, 4..6, 2..8]);
        assert_eq!(restyled(3).len(), 3);
    }
}
