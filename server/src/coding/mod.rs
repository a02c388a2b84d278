//! Gives each row of a sheet its answers: people's where there are any, or else the classifier's, or else a proposal.

mod checkpoint;
mod decision;
mod predictions;

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
pub use checkpoint::Checkpoint;
use decision::{decide, needs_classifier};
pub use predictions::Predicting;
use r2a_formats::{
    Answer, AnswerSource, Format, Order, Outline, Place, Proposed, Row, Sheet, SheetRow, Tally,
};
use r2a_learn::ClassifierSet;
use r2a_learn::progress::Progress;
use r2a_shared::api::{Codebook, Conditions, Prediction};

/// Only this many rows are in memory at a time.
const ROWS_AT_ONCE: usize = 256;
/// At most this many unsure texts are listed, the least sure first. No study annotates more.
const MAX_UNSURE: usize = 20_000;

pub struct Coder<'a> {
    pub codebook: &'a Codebook,
    conditions: Conditions,
    /// Without a classifier, a question that nobody has answered stays blank.
    pub predicting: Predicting<'a>,
    /// A predicted answer that is less sure than this stays blank.
    pub min_confidence: f32,
    pub checkpoint: RefCell<Checkpoint>,
    progress: &'a dyn Progress,
}

/// How many rows have all their answers from people, how many have some from the classifier or from proposals, and how many lack one.
#[derive(Default, serde::Serialize)]
pub struct Coded {
    pub rows: u64,
    pub people: u64,
    pub model: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub proposal: u64,
    pub blank: u64,
    /// The ids of the rows that the classifier was too unsure of, each with its least confidence.
    #[serde(skip)]
    unsure: HashMap<String, f32>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Coded {
    /// The ids of the rows that the classifier was too unsure of, the least sure first. It forgets any past the limit.
    pub fn least_sure(&mut self) -> Vec<String> {
        let mut unsure = Vec::from_iter(self.unsure.drain());
        unsure.sort_by(|a, b| a.1.total_cmp(&b.1).then_with(|| a.0.cmp(&b.0)));
        unsure.truncate(MAX_UNSURE);
        self.unsure.extend(unsure.iter().cloned());
        unsure.into_iter().map(|(id, _)| id).collect()
    }
}

/// How much of a prediction is wanted.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub enum Detail {
    Answers,
    /// Each word and its attention too, which take far more room in a checkpoint.
    Words,
}

/// Where a sheet goes, and how.
pub struct Target<'a, W> {
    pub out: W,
    pub format: Format,
    pub order: Order,
    /// For temporary files.
    pub scratch: &'a Path,
}

impl<'a> Coder<'a> {
    /// Refuses a classifier that gives answers which the codebook does not have.
    pub fn new(
        codebook: &'a Codebook,
        classifier: Option<&'a ClassifierSet>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        Ok(Self {
            codebook,
            conditions: codebook.conditions(),
            predicting: Predicting::new(codebook, classifier)?,
            min_confidence: 0.0,
            checkpoint: RefCell::default(),
            progress,
        })
    }

    pub fn question_names(&self) -> Vec<String> {
        self.codebook.questions.iter().map(|question| question.name.clone()).collect()
    }

    pub fn write_sheet(
        &self,
        outline: &Outline,
        rows: impl Iterator<Item = Result<SheetRow>>,
        target: Target<impl Write + Send>,
    ) -> Result<Coded> {
        let mut sheet = Sheet::new(&self.question_names(), target.order, target.scratch)?;
        let mut coded = Coded::default();
        let is_predicted = |row: &SheetRow| {
            let mut open = self.codebook.questions.iter().zip(&row.tallies);
            row.tallies.is_empty() || open.any(|(question, tally)| needs_classifier(question, tally))
        };
        self.each(Some(outline.rows), rows, is_predicted, Detail::Answers, |row, answers| {
            if row.is_description {
                return sheet.add_description(row.cells);
            }
            let answers: Vec<_> = answers.into_iter().map(|(answer, _)| answer).collect();
            let has = |source| answers.iter().any(|answer| answer.source == source);
            coded.rows += 1;
            *match () {
                () if has(None) || has(Some(AnswerSource::Tie)) || has(Some(AnswerSource::Unsure)) => {
                    &mut coded.blank
                }
                () if has(Some(AnswerSource::Model)) => &mut coded.model,
                () if has(Some(AnswerSource::Proposal)) => &mut coded.proposal,
                () => &mut coded.people,
            } += 1;
            let unsure = answers.iter().filter(|answer| answer.source == Some(AnswerSource::Unsure));
            coded.unsure.extend(row.id.zip(unsure.filter_map(|answer| answer.confidence).reduce(f32::min)));
            if coded.unsure.len() > 2 * MAX_UNSURE {
                coded.least_sure();
            }
            sheet.add(row.cells, answers)
        })?;
        self.progress.begin("Writing the sheet", None);
        sheet.write(&outline.columns, target.format, target.out)?;
        Ok(coded)
    }

    /// Gives `write` each row with each question's answer and, where `is_predicted`, its prediction.
    pub fn each(
        &self,
        count: Option<usize>,
        mut rows: impl Iterator<Item = Result<SheetRow>>,
        is_predicted: impl Fn(&SheetRow) -> bool,
        detail: Detail,
        mut write: impl FnMut(SheetRow, Vec<(Answer, Prediction)>) -> Result<()>,
    ) -> Result<()> {
        self.progress.begin("Labelling", count);
        let mut place = Place { file: Path::new("the sheet").into(), unit: "row", number: 0 };
        loop {
            let batch = rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            // A row that needs no prediction is given as an empty text, which the classifier skips.
            let to_predict = |row: &SheetRow| {
                place.number += usize::from(!row.is_description);
                Row::new(&place, if is_predicted(row) { row.text.clone() } else { String::new() })
            };
            let texts: Vec<_> = batch.iter().map(to_predict).collect();
            for (row, predictions) in batch.into_iter().zip(self.predict(&texts, detail)?) {
                let answers = self.answers(&row, predictions);
                write(row, answers)?;
            }
            self.checkpoint.borrow().report(place.number, self.progress);
        }
    }

    fn predict(&self, rows: &[Row], detail: Detail) -> Result<Vec<Vec<Prediction>>> {
        let texts: Vec<_> = rows.iter().map(|row| &row.text).collect();
        self.checkpoint.borrow_mut().recall_or(&(self.codebook, detail, texts), self.progress, || {
            let mut all = self.predicting.predict(rows)?;
            for prediction in all.iter_mut().flatten().filter(|_| detail == Detail::Answers) {
                (prediction.tokens, prediction.attention) = Default::default();
            }
            Ok(all)
        })
    }

    /// Each question follows the row's answer to the one that it depends on.
    fn answers(&self, row: &SheetRow, predictions: Vec<Prediction>) -> Vec<(Answer, Prediction)> {
        let nobody = Tally::default();
        let mut chosen = Vec::<Option<Vec<usize>>>::new();
        let mut unsure = Vec::new();
        let tally_of = |question: usize| row.tallies.get(question).unwrap_or(&nobody);
        let answer = |(place, mut prediction): (usize, Prediction)| {
            let tally = tally_of(place);
            // No prediction rules out what people have answered.
            let counts = |earlier: usize| tally.people == 0 || tally_of(earlier).people > 0;
            if self
                .conditions
                .rule_out(place, &|earlier| chosen[earlier].as_deref().filter(|_| counts(earlier)))
            {
                chosen.push(None);
                return (
                    Answer { source: Some(AnswerSource::NotApplicable), ..Answer::default() },
                    Prediction::default(),
                );
            }
            let mut proposed = row.proposals.get(place).and_then(Option::as_ref);
            if self.conditions.parent(place).is_some_and(|parent| chosen[parent].is_none()) {
                (prediction, proposed) = Default::default();
            }
            let question = &self.codebook.questions[place];
            let (mut labels, mut answer) = decide(question, tally, &prediction, &row.text);
            if let Some(Proposed { tally, confidence }) = proposed.filter(|_| answer.source.is_none()) {
                (labels, answer) = decide(question, tally, &prediction, &row.text);
                (answer.source, answer.confidence) = (Some(AnswerSource::Proposal), *confidence);
            }
            let is_machines = matches!(answer.source, Some(AnswerSource::Model | AnswerSource::Proposal));
            let follows_unsure = answer.source.is_none()
                && self.conditions.parent(place).is_some_and(|parent| unsure.contains(&parent));
            if follows_unsure || is_machines && answer.confidence.unwrap_or(0.0) < self.min_confidence {
                unsure.push(place);
                labels = None;
                answer.evidence.clear();
                answer.source = Some(AnswerSource::Unsure);
            }
            let names = labels.iter().flatten().map(|&label| question.labels[label].name.clone());
            match question.is_any_of() {
                true => answer.labels = labels.is_some().then(|| names.collect()),
                false => {
                    answer.label =
                        labels.iter().flatten().next().map(|&label| self.predicting.typed(place, label))
                }
            }
            chosen.push(labels.filter(|_| answer.source != Some(AnswerSource::Tie)));
            (answer, prediction)
        };
        predictions.into_iter().enumerate().map(answer).collect()
    }
}
