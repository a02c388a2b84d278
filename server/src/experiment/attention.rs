//! How far the human rationale and R2A's attention each are from oracle attention, on the training rows.

use anyhow::Result;
use r2a_learn::classifier::{Example, generated_attention};
use r2a_shared::classroom::cosine_distance;
use r2a_statistics::{Interval, Spread, mean};
use serde_json::json;

use super::report::{Findings, Plot, Table};
use super::{Experiment, Lab};

pub fn run(experiment: &Experiment, lab: &Lab, findings: &mut Findings) -> Result<()> {
    for arm in &experiment.arms {
        let caption = format!(
            "{}: mean cosine distance to oracle attention over the highlighted training rows, and a 95% paired bootstrap interval",
            arm.name
        );
        let mut table =
            Table::new(caption, "task", ["even attention", "rationale", "R2A", "R2A − rationale"]);
        for task in &experiment.tasks {
            let bundle = &lab.bundle(arm, task)?.bundle;
            let mut train = Example::all(&task.train, &task.classes, Some(&bundle.lexicon.tokenizer))?;
            for (example, attention) in
                train.iter_mut().zip(lab.oracle_attention(arm, task, bundle)?.unwrap_or_default())
            {
                example.oracle = Some(attention);
            }
            let documents: Vec<_> = train.iter().map(Example::document).collect();
            let mut distances = [Vec::new(), Vec::new(), Vec::new()];
            for ((example, document), generated) in
                train.iter().zip(&documents).zip(generated_attention(bundle, &documents))
            {
                let Some(oracle) = example.oracle.as_ref().filter(|_| example.is_highlighted()) else {
                    continue;
                };
                let guesses = [vec![1.0; oracle.len()], document.rationale_weights(), generated];
                distances.iter_mut().zip(guesses).for_each(|(distances, guess)| {
                    distances.push(cosine_distance(oracle, &guess).unwrap_or(1.0))
                });
            }
            let differences: Vec<_> =
                distances[2].iter().zip(&distances[1]).map(|(r2a, rationale)| r2a - rationale).collect();
            let difference = Interval::bootstrap(&[&differences]);
            let [even, rationale, r2a] =
                distances.each_ref().map(|distances| mean(distances.iter().copied()));
            table.push(
                &task.name,
                [even, rationale, r2a]
                    .iter()
                    .map(|mean| format!("{mean:.3}"))
                    .chain([format!("{difference:.3}")]),
            );
            findings.results.push(json!({
                "method": arm.name,
                "task": task.name,
                "rows": differences.len(),
                "even": even,
                "rationale": rationale,
                "r2a": r2a,
                "difference": difference,
            }));
            let range = |(name, distances): (&String, &Vec<f64>)| {
                let Interval { mean, low, high } = Interval::bootstrap(&[distances]);
                (name.clone(), Spread { mean, low, high, deviation: None })
            };
            findings.plots.push(Plot::Ranges {
                title: format!("{}, {}", task.name, arm.name),
                unit: "distance to oracle attention (95% interval)",
                rows: table.header[1..].iter().zip(&distances).map(range).collect(),
            });
        }
        findings.tables.push(table);
    }
    Ok(())
}
