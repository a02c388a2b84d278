//! Tells a file of rows that r2a wrote from one that somebody else did.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::own::{FORMAT_KEY, KEYS};
use super::tools::label_studio;
use super::{Format, Needs, Reading, Warnings, lines};

/// Whether r2a wrote this file in this format. Plain text never shows who wrote it.
pub fn is_earlier_result(path: &Path, format: Format) -> Result<bool> {
    let start: Vec<_> =
        lines::open(path).into_iter().flatten().map_while(Result::ok).map(|(_, line)| line).take(2).collect();
    let (first, second) = (start.first().map_or("", String::as_str), start.get(1).map_or("", String::as_str));
    Ok(match format {
        Format::Json | Format::LabelStudio if start == ["[]"] => true,
        Format::Jsonl | Format::Json | Format::Csv | Format::Tsv | Format::Xlsx => {
            let reading = Reading { from: Some(format), ..Reading::default() };
            let columns = reading.columns(lines::open_file(path)?, path).unwrap_or_default();
            // A column that somebody has added is their work.
            columns.iter().any(|name| name == FORMAT_KEY)
                && columns.iter().all(|name| KEYS.contains(&&name[..]))
        }
        Format::Doccano => is_own_entry(first, "cats", &["annotator", "entities", "id", "text"]),
        Format::Prodigy => {
            let others = ["_annotator_id", "_session_id", "accept", "answer", "meta", "spans", "text"];
            is_own_entry(first, "tokens", &others)
        }
        Format::LabelStudio => {
            first == "[" && is_own_entry(second.trim_end_matches(','), "annotations", &["data"])
        }
        Format::LabelStudioConfig => {
            let bare = label_studio::config(&BTreeSet::new());
            bare.split_once("</Choices>").is_some_and(|(opening, _)| first.starts_with(opening))
        }
        Format::Text | Format::Eraser => false,
    })
}

/// Another tool's layout has no mark of ours. But r2a writes only these keys, in order and with no spaces.
fn is_own_entry(line: &str, required: &str, others: &[&str]) -> bool {
    let Ok(entry @ Value::Object(_)) = serde_json::from_str(line) else { return false };
    let mut keys = entry.as_object().into_iter().flat_map(|object| object.keys());
    entry.get(required).is_some()
        && keys.all(|key| key == required || others.contains(&&key[..]))
        && serde_json::to_string(&entry).is_ok_and(|written| written == line)
}

/// Whether a file of this format holds anything but a header.
pub fn has_rows(path: &Path, format: Format) -> bool {
    if format == Format::LabelStudioConfig {
        return crate::files::read_text(path).is_ok_and(|config| config.contains("<Choice "));
    }
    Reading { from: Some(format), ..Reading::default() }.open(path, Needs::Text, &Warnings::default()).is_ok()
}
