//! Labels a project's remaining items.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::Result;
use r2a_shared::api::Prediction;
use serde_json::json;

use super::file;
use crate::data::{Needs, Row, spreadsheet_line, stream_rows};
use crate::device::Compute;
use crate::learn::progress::Progress;
use crate::learn::target::Fitted;

/// Rows that are read at once. Their texts are all of the file that is ever in memory.
const ROWS_AT_ONCE: usize = 256;

/// Returns how many there were.
pub fn label(
    fitted: &Fitted,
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
            let line = if jsonl { json_line(row, &prediction) } else { table_line(row, &prediction)? };
            draft.write_all(&line)?;
            lines.push((prediction.confidence(), end, line.len()));
            end += line.len() as u64;
        }
        progress.reached(lines.len());
    }
    if least_certain_first {
        lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    let (mut draft, mut out) = (draft.into_inner()?, BufWriter::new(File::create(file::OUT)?));
    if !jsonl {
        out.write_all("\u{feff}id,text,label,confidence\n".as_bytes())?;
    }
    for &(_, start, length) in &lines {
        let mut line = vec![0; length];
        draft.seek(SeekFrom::Start(start)).and_then(|_| draft.read_exact(&mut line))?;
        out.write_all(&line)?;
    }
    out.flush()?;
    Ok(lines.len() as u64)
}

fn json_line(row: &Row, prediction: &Prediction) -> Vec<u8> {
    // By way of text, or each weight would gain the digits of a double.
    let mut line = serde_json::to_string(prediction).expect("it is plain data");
    line.replace_range(..1, &format!("{{\"id\":{},\"text\":{},", row.id, json!(row.text)));
    (line + "\n").into()
}

fn table_line(row: &Row, prediction: &Prediction) -> Result<Vec<u8>> {
    let (label, confidence) =
        (prediction.label.clone().unwrap_or_default(), format!("{:.4}", prediction.confidence()));
    spreadsheet_line([row.id_text().unwrap_or_default(), row.text.clone(), label, confidence])
}
