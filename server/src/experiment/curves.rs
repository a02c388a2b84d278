//! Accuracy by the size of the training set, and how many plain labels are worth the annotated rows.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;
use r2a_learn::classifier::NoRationales;
use r2a_shared::classroom::{Accuracy, Curve, Curves};
use r2a_statistics::Spread;
use serde::Serialize;
use serde_json::json;

use super::evidence::EvidenceScore;
use super::report::{Findings, Plot, Table, or_dash};
use super::{Arm, Experiment, Lab};

const DEFAULT_SIZES: [usize; 8] = [25, 50, 100, 200, 400, 800, 1600, 3200];

/// Where a curve first reaches some accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Rows {
    AtMost(usize),
    About(usize),
    Over(usize),
}

pub fn run(experiment: &Experiment, lab: &Lab, findings: &mut Findings) -> Result<()> {
    let Experiment { tasks, arms, seeds, .. } = experiment;
    for task in tasks {
        let mut curves = Vec::new();
        for arm in arms {
            let rows = task.rows_for(arm).unwrap_or_default();
            let mut curve = Vec::new();
            let mut all = Vec::new();
            for size in sizes(arm, rows.len()) {
                let trials = match lab.trials(arm, task, rows, size, seeds) {
                    Err(error) if error.is::<NoRationales>() => {
                        findings.notes.push(format!("A point is left out: {error:#}"));
                        continue;
                    }
                    trials => trials?,
                };
                curve.push((size, Spread::of(trials.iter().map(|trial| trial.accuracy))));
                all.push(trials);
            }
            curves.push((curve, all));
        }
        let sizes: BTreeSet<_> = curves.iter().flat_map(|(curve, _)| curve).map(|(size, _)| *size).collect();
        let table = |caption| Table::new(caption, "method", sizes.iter().map(|size| format!("{size} rows")));
        let mut accuracies = table(format!(
            "{}: test accuracy in per cent, as {}. Each seed draws its own rows",
            task.name,
            Spread::explained(seeds.len())
        ));
        let mut matches = table(format!(
            "{}: the rows that one method needs to match another, read off its curve",
            task.name
        ));
        let mut evidence = table(format!("{}: {}", task.name, EvidenceScore::CAPTION));
        let mut exhibited = Vec::new();
        for (arm, (curve, trials)) in arms.iter().zip(&curves) {
            let against = arm.against.map(|other| (&arms[other].name, &curves[other].0));
            let matching = |accuracy: &Spread| rows_to_reach(accuracy.mean, against?.1);
            exhibited.extend(curve.last().map(|(_, last)| {
                Curve {
                    name: arm.name.clone(),
                    points: curve
                        .iter()
                        .map(|&(rows, Spread { mean, low, high, .. })| Accuracy { rows, mean, low, high })
                        .collect(),
                    matched_by: against
                        .zip(matching(last))
                        .map(|((name, _), rows)| (name.clone(), rows.to_string())),
                }
            }));
            for ((rows, accuracy), trials) in curve.iter().zip(trials) {
                findings.results.push(json!({
                    "method": arm.name,
                    "task": task.name,
                    "rows": rows,
                    "accuracy": accuracy,
                    "against": against.map(|(name, _)| name),
                    "rows_to_match": matching(accuracy),
                    "trials": trials,
                }));
            }
            let points = sizes
                .iter()
                .map(|size| curve.iter().find(|(rows, _)| rows == size).map(|(_, accuracy)| accuracy));
            accuracies.push(&arm.name, points.clone().map(|point| or_dash(&point)));
            let scores = sizes
                .iter()
                .map(|size| EvidenceScore::mean(trials.iter().flatten().filter(|trial| trial.rows == *size)));
            if scores.clone().any(|score| score.is_some()) {
                evidence.push(&arm.name, scores.map(|score| or_dash(&score)));
            }
            if let Some((name, _)) = against {
                matches.push(
                    format!("{name}, to match {}", arm.name),
                    points.map(|point| or_dash(&point.and_then(matching))),
                );
            }
        }
        findings.exhibits.curves.push(Curves {
            task: task.name.clone(),
            about: findings.about.clone(),
            seeds: seeds.len(),
            test_rows: task.test.len(),
            lines: exhibited,
        });
        findings
            .tables
            .extend([accuracies, matches, evidence].into_iter().filter(|table| !table.rows.is_empty()));
        let lines = arms.iter().zip(curves).map(|(arm, (curve, _))| (arm.name.clone(), curve));
        let lines: Vec<_> = lines.filter(|(_, curve)| !curve.is_empty()).collect();
        findings.plots.extend((!lines.is_empty()).then(|| Plot::Curves { title: task.name.clone(), lines }));
    }
    Ok(())
}

/// The arm's sizes, with all the rows in the place of any that there are too few for.
fn sizes(arm: &Arm, rows: usize) -> BTreeSet<usize> {
    let sizes = if arm.sizes.is_empty() { &DEFAULT_SIZES[..] } else { &arm.sizes };
    sizes.iter().map(|&size| size.min(rows)).filter(|&size| size > 0).collect()
}

/// Between two points, accuracy is taken to be linear in the logarithm of the rows.
fn rows_to_reach(accuracy: f64, curve: &[(usize, Spread)]) -> Option<Rows> {
    Some(match curve.iter().position(|(_, reached)| reached.mean >= accuracy) {
        None => Rows::Over(curve.last()?.0),
        Some(0) => Rows::AtMost(curve[0].0),
        Some(point) => {
            let ((few, below), (many, above)) = (curve[point - 1], curve[point]);
            let share = (accuracy - below.mean) / (above.mean - below.mean);
            Rows::About((few as f64 * (many as f64 / few as f64).powf(share)).round() as usize)
        }
    })
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(rows) => write!(f, "≤ {rows}"),
            Self::About(rows) => write!(f, "{rows}"),
            Self::Over(rows) => write!(f, "> {rows}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_interpolated_and_never_extrapolated() {
        let curve = [(100, 70.0), (400, 80.0), (800, 78.0)]
            .map(|(rows, accuracy)| (rows, Spread::of([accuracy].into_iter())));
        let found = [65.0, 75.0, 81.0].map(|accuracy| rows_to_reach(accuracy, &curve).unwrap());
        assert_eq!(found, [Rows::AtMost(100), Rows::About(200), Rows::Over(800)]);
    }
}
