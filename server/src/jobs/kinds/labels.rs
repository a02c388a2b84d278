//! Labels a project's items.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use r2a_formats::{Needs, Row, Warnings, spreadsheet_line, stream_rows};
use r2a_learn::progress::Progress;
use r2a_learn::{Classifier, Runtime};
use r2a_shared::api::{JobRequest, JobResult, Prediction};
use serde::Serialize;
use serde_json::Value;

use super::Kind;
use crate::jobs::admission::{Admission, require};
use crate::jobs::inputs::Input;
use crate::jobs::{Order, file};

/// Rows that are read at once. Their texts are all of the file that is ever in memory.
const ROWS_AT_ONCE: usize = 256;

pub struct Job {
    pub classifier: Option<String>,
    pub every_item: bool,
    pub least_certain_first: bool,
    pub jsonl: bool,
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let Self { classifier, every_item, least_certain_first, jsonl } = *self;
            let classifier = admission.store.classifier(admission.project, classifier.as_deref()).await?;
            let own = admission.own_report().await?;
            require(
                every_item || own.training_texts < own.items,
                "every item has an annotation, so none is left to label; add texts first",
            )?;
            Ok(JobRequest::Labels { classifier: Some(classifier), every_item, least_certain_first, jsonl })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        let classifier = Input::Classifier(self.classifier.clone());
        match self.every_item {
            true => vec![classifier, Input::Texts { most: u64::MAX }, Input::Annotations],
            false => vec![classifier, Input::RemainingTexts],
        }
    }

    fn can_use_gpu(&self) -> bool {
        true
    }

    fn perform(&self, _: &Order, runtime: &Runtime) -> Result<JobResult> {
        let classifier = Classifier::from_bytes(&r2a_files::read(file::MODEL.as_ref())?, runtime)?;
        let votes = if self.every_item { votes()? } else { Votes::new() };
        let items = label(&classifier, &votes, self.least_certain_first, self.jsonl, runtime.progress)?;
        Ok(JobResult::Labels { items })
    }
}

/// How many people gave each label, by item.
type Votes = HashMap<Option<String>, BTreeMap<String, u32>>;

/// An item's final label, and who gave it.
struct FinalLabel {
    prediction: Prediction,
    confidence: f32,
    source: &'static str,
}

fn votes() -> Result<Votes> {
    let mut votes = Votes::new();
    for row in stream_rows(file::ANNOTATIONS.as_ref(), Needs::Labels, &Warnings::default())? {
        let row = row?;
        *votes.entry(row.id_text()).or_default().entry(row.required_label()?.to_string()).or_default() += 1;
    }
    Ok(votes)
}

impl FinalLabel {
    /// People's most common label stands, and the classifier only breaks a tie.
    fn new(prediction: Prediction, votes: Option<&BTreeMap<String, u32>>) -> Self {
        let rank = |(label, count): &(&String, &u32)| {
            (**count, prediction.probabilities.get(*label).map(|chance| chance.to_bits()))
        };
        let Some((label, &count)) = votes.into_iter().flatten().max_by_key(rank) else {
            return Self { confidence: prediction.confidence(), prediction, source: "model" };
        };
        let all: u32 = votes.into_iter().flatten().map(|(_, count)| count).sum();
        Self {
            prediction: Prediction { label: Some(label.clone()), ..prediction },
            confidence: count as f32 / all as f32,
            source: "people",
        }
    }
}

/// Returns how many items there were.
fn label(
    fitted: &Classifier,
    votes: &Votes,
    least_certain_first: bool,
    jsonl: bool,
    progress: &dyn Progress,
) -> Result<u64> {
    let rows = || stream_rows(file::TEXTS.as_ref(), Needs::Text, &Warnings::default());
    progress.begin("Labelling", Some(rows()?.count()));
    let mut draft = BufWriter::new(tempfile::tempfile_in(".")?);
    // Each line's confidence, start and length.
    let mut rows = rows()?;
    let mut lines = Vec::new();
    let mut end = 0;
    while let some @ [_, ..] = &rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?[..] {
        for (row, prediction) in some.iter().zip(fitted.predict_rows(some)?) {
            let final_label = FinalLabel::new(prediction, votes.get(&row.id_text()));
            let line = if jsonl { json_line(row, &final_label)? } else { table_line(row, &final_label)? };
            draft.write_all(&line)?;
            lines.push((final_label.confidence, end, line.len()));
            end += line.len() as u64;
        }
        progress.reached(lines.len());
    }
    if least_certain_first {
        lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    let mut draft = draft.into_inner()?;
    let mut out = BufWriter::new(File::create(file::OUT)?);
    if !jsonl {
        out.write_all("\u{feff}id,text,label,confidence,source\n".as_bytes())?;
    }
    for &(_, start, length) in &lines {
        let mut line = vec![0; length];
        draft.seek(SeekFrom::Start(start)).and_then(|_| draft.read_exact(&mut line))?;
        out.write_all(&line)?;
    }
    out.flush()?;
    Ok(lines.len() as u64)
}

fn json_line(row: &Row, final_label: &FinalLabel) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Line<'a> {
        id: &'a Value,
        text: &'a str,
        source: &'a str,
        #[serde(flatten)]
        prediction: &'a Prediction,
    }
    let line = Line {
        id: &row.id,
        text: &row.text,
        source: final_label.source,
        prediction: &final_label.prediction,
    };
    Ok((serde_json::to_string(&line)? + "\n").into())
}

fn table_line(row: &Row, final_label: &FinalLabel) -> Result<Vec<u8>> {
    let label = final_label.prediction.label.clone().unwrap_or_default();
    let confidence = format!("{:.4}", final_label.confidence);
    spreadsheet_line([
        row.id_text().unwrap_or_default(),
        row.text.clone(),
        label,
        confidence,
        final_label.source.into(),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_outvote_the_classifier_which_only_breaks_their_ties() {
        let probabilities =
            [("a", 0.5), ("b", 0.3), ("c", 0.2)].map(|(label, chance)| (label.into(), chance)).into();
        let prediction = Prediction { label: Some("a".into()), probabilities, ..Prediction::default() };
        let rule = |votes: &[(&str, u32)]| {
            let votes = votes.iter().map(|&(label, count)| (label.into(), count)).collect();
            let final_label = FinalLabel::new(prediction.clone(), Some(&votes));
            format!(
                "{} {} {}",
                final_label.prediction.label.unwrap(),
                final_label.confidence,
                final_label.source
            )
        };
        assert_eq!(rule(&[]), "a 0.5 model");
        assert_eq!(rule(&[("a", 1), ("c", 3)]), "c 0.75 people");
        assert_eq!(rule(&[("b", 1), ("c", 1)]), "b 0.5 people");
    }
}
