//! Each label's share of each group's rows.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use anyhow::Result;
use r2a_formats::{Cell, Format, Groups, Order, Sheet};
use r2a_shared::api::Share;
use r2a_shared::tables::FEW_CASES;
use r2a_statistics::shares::{Drawn, Evidence, Predicted};

use super::cross_fit::{Draw, QuestionSample};
use crate::report::Majority;

/// Counts rows by a column's value, as they come.
pub struct RowCounter {
    groups: Option<Groups>,
    by_cohort: HashMap<(i64, usize), f64>,
    by_position: HashMap<(i64, usize), f64>,
}

/// Rows by group.
pub struct RowCounts {
    /// One with no name, if there is no column.
    pub(super) groups: Vec<Option<String>>,
    by_cohort: BTreeMap<(i64, usize), f64>,
    by_position: BTreeMap<(i64, usize), f64>,
}

impl RowCounter {
    pub fn new(groups: Option<Groups>) -> Self {
        Self { groups, by_cohort: HashMap::new(), by_position: HashMap::new() }
    }

    /// The position matters only for a text that a sample may have. With no cohort, the row is not one of those whose shares are wanted.
    pub fn add(&mut self, position: Option<i64>, cohort: Option<i64>, cell: Option<&Cell>) -> Result<()> {
        let value = self.groups.as_mut().map_or(Ok(0), |groups| groups.add(cell))?;
        for (counts, key) in [(&mut self.by_cohort, cohort), (&mut self.by_position, position)] {
            key.inspect(|&key| *counts.entry((key, value)).or_default() += 1.0);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<RowCounts> {
        let (groups, group_of) = match self.groups.map(Groups::finish).transpose()? {
            Some((names, group_of)) => (names.into_iter().map(Some).collect(), group_of),
            None => (vec![None], vec![0]),
        };
        let regroup = |counts: HashMap<(i64, usize), f64>| {
            let mut grouped = BTreeMap::new();
            counts
                .into_iter()
                .for_each(|((key, value), rows)| *grouped.entry((key, group_of[value])).or_default() += rows);
            grouped
        };
        Ok(RowCounts { groups, by_cohort: regroup(self.by_cohort), by_position: regroup(self.by_position) })
    }
}

impl RowCounts {
    /// Whether most groups have only a few rows, as with names or addresses.
    pub fn singles_rows_out(&self) -> bool {
        let mut sizes = vec![0.0; self.groups.len()];
        self.by_cohort.iter().for_each(|(&(_, group), rows)| sizes[group] += rows);
        2 * sizes.iter().filter(|&&rows| rows < FEW_CASES as f64).count() > sizes.len()
    }

    /// By group, and then by label. There is one of `answers` for each of the sample's texts.
    pub fn shares(&self, sample: &QuestionSample, answers: &[Option<Majority>]) -> Vec<Share> {
        let mut lines = Vec::new();
        for (label, name) in sample.labels.iter().enumerate() {
            let tuning = self.evidence(sample, answers, label, false)[0].tuning();
            for (group, evidence) in self.evidence(sample, answers, label, true).into_iter().enumerate() {
                let found = evidence.share(tuning);
                let line = Share {
                    group: self.groups[group].clone(),
                    label: name.clone(),
                    share: found.share,
                    low: found.low,
                    high: found.high,
                    rows: (evidence.covered + evidence.uncovered) as u64,
                    sampled: evidence.drawn.iter().filter(|text| text.truth.is_some()).count() as u64,
                    worth: found.worth.round() as u64,
                };
                lines.extend((line.rows > 0).then_some((group, line)));
            }
        }
        lines.sort_by_key(|(group, _)| *group);
        lines.into_iter().map(|(_, line)| line).collect()
    }

    /// For each group, or for all rows as one.
    fn evidence(
        &self,
        sample: &QuestionSample,
        answers: &[Option<Majority>],
        label: usize,
        is_grouped: bool,
    ) -> Vec<Evidence> {
        let mut all: Vec<_> = self.groups.iter().map(|_| Evidence::default()).collect();
        let place = |group: usize| if is_grouped { group } else { 0 };
        for (&(cohort, group), rows) in &self.by_cohort {
            let own = &mut all[place(group)];
            *(if sample.cohorts.contains(&cohort) { &mut own.covered } else { &mut own.uncovered }) += rows;
        }
        for (text, answer) in sample.texts.iter().zip(answers) {
            let truth = answer
                .as_ref()
                .map(|answer| matches!(answer, Majority::Labels(labels) if labels.contains(&label)));
            let predicted =
                text.probabilities.get(label).map(|probability| f64::from(probability * text.applies));
            let mut rows_by_group = BTreeMap::<_, f64>::new();
            for (&(_, group), rows) in
                self.by_position.range((text.position, 0)..=(text.position, usize::MAX))
            {
                *rows_by_group.entry(place(group)).or_default() += rows;
            }
            for (group, rows) in rows_by_group {
                let probability = predicted.unwrap_or(0.0);
                all[group].drawn.extend(text.drawn.map(|Draw { chance, variance, rate, .. }| Drawn {
                    rate,
                    weight: rows / chance,
                    variance,
                    truth,
                    probability,
                }));
                all[group].predicted.extend(
                    text.pooled.filter(|_| predicted.is_some()).map(|chance| Predicted {
                        rows,
                        chance,
                        probability,
                    }),
                );
            }
        }
        all
    }
}

/// As a sheet, with a column for each field.
pub fn write_table(lines: &[Share], format: Format, out: impl Write + Send) -> Result<()> {
    let mut sheet = Sheet::new(&[], Order::AsAdded, &std::env::temp_dir())?;
    for line in lines {
        let names = [line.group.clone().unwrap_or_default(), line.label.clone()].map(Cell::Text);
        let shares = [line.share, line.low, line.high].map(|share| Cell::Number((share * 1e6).round() / 1e6));
        let counts = [line.rows, line.sampled, line.worth].map(|count| Cell::Integer(count as i64));
        sheet.add(names.into_iter().chain(shares).chain(counts).enumerate().collect(), Vec::new())?;
    }
    sheet.write(
        &["group", "label", "share", "low", "high", "rows", "sampled", "worth"].map(Into::into),
        format,
        out,
    )
}
