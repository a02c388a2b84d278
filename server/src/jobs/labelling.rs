//! Labels a project's items.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::Result;
use r2a_shared::api::Prediction;
use serde::Serialize;
use serde_json::Value;

use super::file;
use crate::data::{Needs, Row, spreadsheet_line, stream_rows};
use crate::device::Compute;
use crate::learn::progress::Progress;
use crate::learn::target::Fitted;

/// Rows that are read at once. Their texts are all of the file that is ever in memory.
const ROWS_AT_ONCE: usize = 256;

/// How many people gave each label, by item.
type Votes = HashMap<Option<String>, BTreeMap<String, u32>>;

/// An item's final label, and who gave it.
struct Ruling {
    prediction: Prediction,
    confidence: f32,
    source: &'static str,
}

pub fn votes() -> Result<Votes> {
    let mut votes = Votes::new();
    for row in stream_rows(file::ANNOTATIONS.as_ref(), Needs::Labels)? {
        let row = row?;
        *votes.entry(row.id_text()).or_default().entry(row.required_label()?.to_string()).or_default() += 1;
    }
    Ok(votes)
}

impl Ruling {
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
pub fn label(
    fitted: &Fitted,
    votes: &Votes,
    least_certain_first: bool,
    jsonl: bool,
    compute: &Compute,
    progress: &dyn Progress,
) -> Result<u64> {
    let rows = || stream_rows(file::TEXTS.as_ref(), Needs::Text);
    progress.begin("Labelling", Some(rows()?.count()));
    let mut draft = BufWriter::new(tempfile::tempfile_in(".")?);
    // Each line's confidence, start and length.
    let (mut rows, mut lines, mut end) = (rows()?, Vec::new(), 0);
    while let some @ [_, ..] = &rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?[..] {
        for (row, prediction) in some.iter().zip(fitted.predict_rows(some, compute.capacity)?) {
            let ruling = Ruling::new(prediction, votes.get(&row.id_text()));
            let line = if jsonl { json_line(row, &ruling)? } else { table_line(row, &ruling)? };
            draft.write_all(&line)?;
            lines.push((ruling.confidence, end, line.len()));
            end += line.len() as u64;
        }
        progress.reached(lines.len());
    }
    if least_certain_first {
        lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    let (mut draft, mut out) = (draft.into_inner()?, BufWriter::new(File::create(file::OUT)?));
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

fn json_line(row: &Row, ruling: &Ruling) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Line<'a> {
        id: &'a Value,
        text: &'a str,
        source: &'a str,
        #[serde(flatten)]
        prediction: &'a Prediction,
    }
    let line = Line { id: &row.id, text: &row.text, source: ruling.source, prediction: &ruling.prediction };
    Ok((serde_json::to_string(&line)? + "\n").into())
}

fn table_line(row: &Row, ruling: &Ruling) -> Result<Vec<u8>> {
    let (label, confidence) =
        (ruling.prediction.label.clone().unwrap_or_default(), format!("{:.4}", ruling.confidence));
    spreadsheet_line([
        row.id_text().unwrap_or_default(),
        row.text.clone(),
        label,
        confidence,
        ruling.source.into(),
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
            let ruling = Ruling::new(prediction.clone(), Some(&votes));
            format!("{} {} {}", ruling.prediction.label.unwrap(), ruling.confidence, ruling.source)
        };
        assert_eq!(rule(&[]), "a 0.5 model");
        assert_eq!(rule(&[("a", 1), ("c", 3)]), "c 0.75 people");
        assert_eq!(rule(&[("b", 1), ("c", 1)]), "b 0.5 people");
    }
}
