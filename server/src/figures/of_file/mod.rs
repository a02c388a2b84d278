//! Shares with no project: of a file's rows, from a labelled random sample of them.

mod population;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use population::Population;
use r2a_formats::{Classes, QuestionRows, Row, Rows, Warnings};
use r2a_learn::cross_fit::Task;
use r2a_learn::texts::{TextSample, majority_labels};
use r2a_learn::{Method, Runtime, Training};
use r2a_shared::api::{Codebook, QuestionKind, Share};
use r2a_statistics::sample::{State, Text};

use super::{CrossFit, Grouping, QuestionSample, pool_size};
use crate::report::Majority;

pub struct FileShares {
    sample: QuestionRows,
    /// All that there is to learn from.
    train: QuestionRows,
    method: Method,
}

impl FileShares {
    /// The sample's rows must have their cells. Only the classifier learns from `more`.
    pub fn new(mut sample: QuestionRows, more: Option<QuestionRows>, method: Method) -> Result<Self> {
        ensure!(!method.needs_oracle(), "the oracle method is only for experiments");
        sample.is_any_of |= more.as_ref().is_some_and(|more| more.is_any_of);
        let rows: Vec<_> =
            sample.rows.iter().cloned().chain(more.into_iter().flat_map(|more| more.rows)).collect();
        if !sample.is_any_of {
            rows.iter().try_for_each(|row| row.required_label().map(drop))?;
        }
        let highlighted =
            rows.iter().filter(|row| row.rationales.as_ref().is_some_and(|spans| !spans.is_empty()));
        method.check_rationales(highlighted.count(), rows.len())?;
        let train = QuestionRows { name: sample.name.clone(), is_any_of: sample.is_any_of, rows };
        Ok(Self { sample, train, method })
    }

    /// `rows` are those of the file at `path`, with their cells, and `warnings` their reader's.
    pub fn estimate(
        self,
        (rows, path, warnings): (Rows, &Path, &Warnings),
        grouping: &Grouping,
        training: Training,
        runtime: &Runtime,
    ) -> Result<Vec<Share>> {
        let Self { sample, train, method } = self;
        let population = Population::read(rows, path, grouping, warnings);
        warnings.take().into_iter().for_each(|warning| runtime.progress.warn(warning));
        let mut population = population?;
        let classes = Classes::of(train.rows.iter().flat_map(|row| &row.label));
        let mut codebook = Codebook::of_labels(classes.names());
        if train.is_any_of {
            codebook.questions[0].kind = QuestionKind::Many;
        }

        let people = population.match_sample(majority_labels(&sample, &classes), runtime.progress)?;
        let text = |(place, &draws): (usize, &u32)| match people.contains_key(&place) {
            true => Text { rank: 0, draws, cohort: 0, is_drawn: true, state: State::Answered },
            false => Text { rank: 1, draws, cohort: 0, is_drawn: false, state: State::Open },
        };
        let texts: Vec<_> = population.rows.iter().enumerate().map(text).collect();
        let mut drawn = QuestionSample::new(
            &codebook.questions[0],
            &texts,
            |place| (place as i64, 0),
            |sampled| pool_size(method, sampled),
        );
        for text in drawn.texts.iter_mut().filter(|text| !population.is_in_file(text.position as usize)) {
            text.pooled = None;
        }
        let answers: Vec<_> = drawn
            .texts
            .iter()
            .map(|text| people.get(&(text.position as usize)).cloned().map(Majority::Labels))
            .collect();
        let (counter, texts) = population.finish(&drawn.texts.iter().map(|text| text.position).collect())?;
        let counts = counter.finish()?;

        let keys: HashSet<_> = sample.rows.iter().map(Row::text_key).collect();
        let unlabelled = &texts.values().map(String::as_str).collect::<TextSample>().into_texts();
        let training = Training { method, sample: Some(&keys), unlabelled, ..training };
        let task = Task { train: &train, dev: None, labels: &classes.names(), training };
        let mut cross_fit = CrossFit::new(vec![drawn]);
        cross_fit.predict(&codebook, &[0], &[task], &texts, &runtime.remembering(), Ok)?;
        let drawn = &cross_fit.questions[0];
        if let Some(evaluation) = drawn.evaluation(&answers, train.is_any_of) {
            runtime.progress.note(&format!(
                "The classifier, cross-fitted: {} {}",
                evaluation.headline,
                evaluation.summary()
            ));
        }
        Ok(counts.shares(drawn, &answers))
    }
}
