//! A study's figures: progress, agreement and each annotator's habits.

mod annotators;
mod index;
mod standings;

use std::collections::{BTreeMap, HashMap};

use annotators::Habits;
pub use index::AnnotationIndex;
use index::IndexedAnswer;
use r2a_formats::fold;
use r2a_shared::api::{JobKind, JobResult, LabelCount, Report};
use r2a_statistics::{Agreement, median};
use r2a_store::{Position, Project, Result, Store};
pub use standings::Standings;

/// A report, and the positions of the items that it counts as disputed and as settled.
pub struct Analysis {
    pub report: Report,
    pub disputed: Vec<Position>,
    pub settled: Vec<Position>,
}

impl AnnotationIndex {
    pub async fn analyse(&mut self, store: &Store, project: &Project) -> Result<Analysis> {
        self.catch_up(store, project).await?;
        let annotators = store.annotators(project).await?;
        let settlements = store.settlements(project).await?;
        let styles = match store.latest_job(project, JobKind::Styles).await?.and_then(|job| job.result) {
            Some(JobResult::Styles { styles }) => styles,
            _ => BTreeMap::new(),
        };
        let excluded = annotators.iter().filter(|annotator| annotator.excluded);
        let excluded = self.among(excluded.map(|annotator| fold(&annotator.worker)));

        let overlap = u64::from(project.settings.overlap);
        let items = project.work_items as u64;
        let mut report = Report {
            name: project.name.clone(),
            items,
            annotations_left: items * overlap,
            ..Report::default()
        };
        let mut habits = vec![Habits::default(); excluded.len()];
        let mut seconds = Vec::new();
        let mut on_labels = Agreement::default();
        let mut on_words = Agreement::default();
        let mut texts = vec![0; self.labels.count()];
        let mut disputed = Vec::new();
        for (position, item) in &self.items {
            item.answers.iter().for_each(|answer| habits[answer.annotator].add(item, answer));
            if item.gold_label.is_some() {
                continue;
            }
            let counted: Vec<_> = item.answers.iter().filter(|answer| !excluded[answer.annotator]).collect();
            let answered = counted.len() as u64;
            report.annotations += item.answers.len() as u64;
            // An import may have added items since the project was read.
            report.annotations_left = report.annotations_left.saturating_sub(answered.min(overlap));
            report.complete_items += u64::from(answered >= overlap);
            seconds.extend(item.answers.iter().flat_map(|answer| answer.seconds));

            let mut votes = vec![0; texts.len()];
            counted.iter().for_each(|answer| votes[answer.label] += 1);
            report.compared_items += u64::from(counted.len() > 1);
            on_labels.add(&votes, 1);
            add_words(&mut on_words, item.words, &counted);
            if !settlements.contains_key(position) {
                report.training_texts += u64::from(!counted.is_empty());
                texts.iter_mut().zip(&votes).for_each(|(texts, &votes)| *texts += u64::from(votes > 0));
                disputed.extend((votes.iter().filter(|&&votes| votes > 0).count() > 1).then_some(*position));
            }
        }

        let mut settled_as = HashMap::<&str, u64>::new();
        settlements.values().for_each(|label| *settled_as.entry(label).or_default() += 1);
        let count = |label: &String| LabelCount {
            label: label.clone(),
            texts: self.labels.get(label).map_or(0, |index| texts[index])
                + settled_as.get(&label[..]).unwrap_or(&0),
        };
        let describe = |summary: r2a_shared::api::WorkerSummary| {
            let index = self.annotators.get(&fold(&summary.worker));
            let style = styles.get(&summary.worker).cloned();
            index.map(|index| std::mem::take(&mut habits[index])).unwrap_or_default().report(summary, style)
        };
        let report = Report {
            median_seconds: median(&mut seconds),
            labels: project.settings.labels.iter().map(count).collect(),
            training_texts: report.training_texts + settlements.len() as u64,
            label_alpha: on_labels.alpha(),
            highlight_alpha: on_words.alpha(),
            disagreements: disputed.len() as u64,
            settled: settlements.len() as u64,
            workers: annotators.into_iter().map(describe).collect(),
            ..report
        };
        Ok(Analysis { report, disputed, settled: settlements.into_keys().collect() })
    }
}

/// Each word is a unit, which each annotator has marked or not.
fn add_words(agreement: &mut Agreement, words: usize, answers: &[&IndexedAnswer]) {
    let marks = answers.iter().flat_map(|answer| &answer.marks);
    let coders = marks.clone().count() as u32;
    let mut edges: Vec<_> = marks.flatten().flat_map(|run| [(run.start, 1), (run.end, -1)]).collect();
    edges.sort_unstable();
    let mut word = 0;
    let mut marking = 0;
    for (edge, change) in edges.into_iter().chain([(words, 0)]) {
        agreement.add(&[marking, coders - marking], edge - word);
        (word, marking) = (edge, marking.strict_add_signed(change));
    }
}
