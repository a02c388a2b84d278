//! A study's figures: progress, agreement and each annotator's habits.

mod annotators;
pub mod coders;
mod experiment;
mod index;
mod questions;
mod standings;

use std::collections::BTreeMap;

use annotators::Habits;
pub use index::AnnotationIndex;
use r2a_formats::fold;
use r2a_shared::api::{JobKind, JobResult, Report, Settings, WorkerSummary};
use r2a_statistics::median;
use r2a_store::{Position, Project, Result, Store};
pub use standings::{Majority, Standings};

/// A report, and each item and question that it counts as disputed and as settled.
pub struct Analysis {
    pub report: Report,
    pub disputed: Vec<(Position, usize)>,
    pub settled: Vec<(Position, usize)>,
}

impl AnnotationIndex {
    pub async fn analyse(&mut self, store: &Store, project: &Project) -> Result<Analysis> {
        let standings = self.standings(store, project).await?;
        let index = standings.index;
        let styles = match store.latest_job(project, JobKind::Styles).await?.and_then(|job| job.result) {
            Some(JobResult::Styles { styles }) => styles,
            _ => BTreeMap::new(),
        };
        let codebook = project.codebook();
        let items = project.work_items as u64;
        let mut report = Report { name: project.name.clone(), items, ..Report::default() };
        let mut untouched = items;
        let mut everyone = Habits::new(codebook);
        let mut habits = vec![everyone.clone(); index.annotators.count()];
        let mut seconds = Vec::new();
        let mut disputed = Vec::new();
        for (&position, item) in &index.items {
            for answers in item.annotations() {
                let spent = answers.iter().filter_map(|answer| answer.seconds).reduce(f64::max);
                habits[answers[0].annotator].add(codebook, item, answers, spent);
                everyone.add(codebook, item, answers, None);
                seconds.extend(spent.filter(|_| !item.is_gold));
            }
            if item.is_gold {
                continue;
            }
            let answered =
                codebook.asked().map(|question| standings.covering(item, question)).min().unwrap_or(0) as u64;
            report.annotations += item.annotations().count() as u64;
            let overlap = project.overlap_of(position) as u64;
            // An import may have added items since the project was read.
            untouched = untouched.saturating_sub(1);
            report.annotations_wanted += overlap;
            report.annotations_left += overlap.saturating_sub(answered);
            report.complete_items += u64::from(answered >= overlap);
            let questions = (0..codebook.questions.len())
                .filter(|&question| standings.is_disputed(position, item, question));
            disputed.extend(questions.map(|question| (position, question)));
        }
        // Of the items that nobody has annotated, only the expected share is known to be double-coded.
        let Settings { overlap, double_coding, extra_overlap, .. } = project.settings;
        let unstarted =
            untouched * u64::from(overlap) + untouched * u64::from(double_coding * extra_overlap) / 100;
        report.annotations_wanted += unstarted;
        report.annotations_left += unstarted;
        let describe = |summary: WorkerSummary| {
            let own = index.annotators.get(&fold(&summary.worker)).map(|place| habits[place].clone());
            let style = styles.get(&summary.worker).cloned();
            own.unwrap_or_else(|| Habits::new(codebook)).report(codebook, &everyone, summary, style)
        };
        let questions = codebook.questions.iter().enumerate();
        let questions: Vec<_> =
            questions.map(|(place, question)| questions::report(&standings, place, question)).collect();
        let report = Report {
            median_seconds: median(&mut seconds),
            first: questions[0].clone(),
            questions,
            attention_experiment: experiment::report(&standings, codebook.questions.len()),
            workers: store.annotators(project).await?.into_iter().map(describe).collect(),
            ..report
        };
        let settled = standings
            .settlements
            .keys()
            .copied()
            .filter(|&(position, question)| standings.is_ruling(position, question));
        Ok(Analysis { report, disputed, settled: settled.collect() })
    }
}
