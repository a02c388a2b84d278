//! Whether a bundle tells source texts from target texts, by what its critic reads of each.

use anyhow::{Context, Result, ensure};
use r2a_formats::Row;
use r2a_learn::document::tokenize;
use r2a_learn::sampling::inference_batches;
use r2a_shared::bundle::Bundle;
use r2a_shared::classroom::{DomainMap, PlacedText};
use r2a_shared::model::{Batch, Critic, Dropout, values};
use r2a_shared::random::seeded;
use r2a_statistics::mean;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::json;

use super::report::{Findings, Plot, Table};
use super::{Experiment, Lab};

/// Of each domain.
const TEXTS: usize = 300;
const NEIGHBOURS: usize = 10;

pub fn run(experiment: &Experiment, lab: &Lab, findings: &mut Findings) -> Result<()> {
    let caption = format!(
        "Per cent of a text's {NEIGHBOURS} nearest neighbours, before t-SNE, that are of the other domain: 50 is fully mixed"
    );
    let mut table = Table::new(caption, "bundle", experiment.tasks.iter().map(|task| &task.name));
    for arm in &experiment.arms {
        let mut cells = Vec::new();
        for task in &experiment.tasks {
            let sources = arm.recipe(task).context("the bundle has no sources")?.read(lab.progress)?.sources;
            let source = match &experiment.shown_source {
                Some(rows) => sample(rows.iter(), lab.seed),
                None => sample(sources.iter().flat_map(|source| &source.train), lab.seed),
            };
            let target = match &experiment.shown {
                Some(rows) => sample(rows.iter(), lab.seed),
                None => {
                    sample(task.train.iter().chain(task.dev.iter().flatten()).chain(&task.test), lab.seed)
                }
            };
            let count = source.len().min(target.len());
            ensure!(count > NEIGHBOURS, "a plot needs more than {NEIGHBOURS} texts of each domain");
            let points = summaries(
                &lab.bundle(arm, task)?.bundle,
                &[&source[..count], &target[..count]].concat(),
                lab,
            )?;
            let mixing = 100.0 * mixing(&points, count);
            let map = t_sne(&points, lab.seed);
            let placed = |rows: &[&Row], places: &[[f32; 2]]| {
                rows.iter().zip(places).map(|(row, &at)| PlacedText { at, text: row.text.clone() }).collect()
            };
            findings.exhibits.maps.push(DomainMap {
                name: arm.name.clone(),
                about: findings.about.clone(),
                mixing,
                source: placed(&source, &map[..count]),
                target: placed(&target, &map[count..]),
            });
            let (source, target) = map.split_at(count);
            cells.push(format!("{mixing:.1}"));
            findings.results.push(json!({"method": arm.name, "task": task.name, "mixing": mixing, "source": source, "target": target}));
            let groups = vec![("source".into(), source.into()), (task.name.clone(), target.into())];
            findings.plots.push(Plot::Scatter { title: format!("t-SNE, {}", arm.name), groups });
        }
        table.push(&arm.name, cells);
    }
    findings.tables.push(table);
    Ok(())
}

/// Distinct texts, at random.
fn sample<'a>(rows: impl Iterator<Item = &'a Row>, seed: u64) -> Vec<&'a Row> {
    let mut seen = std::collections::HashSet::new();
    let mut rows: Vec<_> = rows.filter(|row| seen.insert(&row.text)).collect();
    rows.shuffle(&mut seeded(seed, "texts to plot", 0));
    rows.truncate(TEXTS);
    rows
}

fn summaries(bundle: &Bundle, rows: &[&Row], lab: &Lab) -> Result<Vec<Vec<f32>>> {
    let texts = rows
        .iter()
        .map(|row| Ok(tokenize(row, &bundle.lexicon.tokenizer)?.ids))
        .collect::<Result<Vec<_>>>()?;
    lab.compute.capacity.check(texts.iter().map(Vec::len), 1)?;
    let summarize = |texts: Vec<&Vec<u32>>| -> Vec<_> {
        let batch = Batch::new(
            texts.iter().map(|text| &text[..]),
            &bundle.lexicon,
            &mut Dropout::off(),
            &lab.compute.device,
        );
        let all = values(Critic::summarize(
            &bundle.model.invariant_map,
            bundle.model.encode(&batch),
            &batch.lengths,
        ));
        all.chunks(all.len() / texts.len()).map(Vec::from).collect()
    };
    Ok(inference_batches(&texts, |text| text.len()).flat_map(summarize).collect())
}

fn square_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The share of near neighbours from the other domain. The first `sources` points are one domain.
fn mixing(points: &[Vec<f32>], sources: usize) -> f64 {
    mean((0..points.len()).flat_map(|own| {
        let others = (0..points.len()).filter(|&other| other != own);
        let mut others: Vec<_> =
            others.map(|other| (square_distance(&points[own], &points[other]), other)).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        others
            .into_iter()
            .take(NEIGHBOURS)
            .map(move |(_, other)| f64::from((own < sources) != (other < sources)))
    }))
}

fn t_sne(points: &[Vec<f32>], seed: u64) -> Vec<[f32; 2]> {
    let random = &mut seeded(seed, "t-SNE", 0);
    let start: Vec<f32> = (0..2 * points.len()).map(|_| random.random_range(-1e-4..1e-4)).collect();
    // The library panics at a perplexity of over a third of the points.
    let perplexity = ((points.len() - 1) / 3).min(30) as f32;
    // On several threads its sums come in any order, and one seed would give many maps.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    one_thread.install(|| {
        let mut map = bhtsne::tSNE::<f32, _>::new(points);
        map.initial_embedding(start).perplexity(perplexity).exact(|a, b| square_distance(a, b));
        map.embedding().as_chunks().0.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn domains_that_are_apart_stay_apart_and_mixed_ones_mix() {
        let random = &mut seeded(0, "test", 0);
        for (gap, expected) in [(10.0, 0.0), (0.0, 0.5)] {
            let mut point =
                |place: usize| (0..5).map(|_| random.random::<f32>() + gap * (place / 40) as f32).collect();
            let points: Vec<Vec<_>> = (0..80).map(&mut point).collect();
            let map: Vec<_> = t_sne(&points, 0).into_iter().map(Vec::from).collect();
            assert_eq!(t_sne(&points, 0).as_flattened(), map.concat(), "one seed gives one map");
            assert!([&points, &map].iter().all(|points| (mixing(points, 40) - expected).abs() < 0.07));
        }
    }
}
