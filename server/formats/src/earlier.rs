//! Tells a file of rows that r2a wrote from one that somebody else did.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::fields::Fields;
use super::own::{FORMAT_KEY, KEYS};
use super::tools::label_studio;
use super::{Format, Needs, ReadOptions, Warnings, json, lines, table};

/// Whether r2a wrote this file in this format. Plain text never shows who wrote it.
pub fn is_earlier_result(path: &Path, format: Format) -> Result<bool> {
    let start: Vec<_> =
        lines::open(path).into_iter().flatten().map_while(Result::ok).map(|(_, line)| line).take(2).collect();
    let (first, second) = (start.first().map_or("", String::as_str), start.get(1).map_or("", String::as_str));
    Ok(match format {
        Format::Json | Format::LabelStudio if start == ["[]"] => true,
        Format::Jsonl | Format::Json | Format::Csv | Format::Tsv | Format::Xlsx => {
            let options = ReadOptions { from: Some(format), ..ReadOptions::default() };
            let columns = options.columns(lines::open_file(path)?, path).unwrap_or_default();
            are_own_keys(columns.iter()) && has_only_own_rows(path, format, &options).unwrap_or(false)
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

/// A column or a row that somebody has added is their work.
fn are_own_keys<'a>(mut keys: impl Iterator<Item = &'a String> + Clone) -> bool {
    keys.clone().any(|key| key == FORMAT_KEY) && keys.all(|key| KEYS.contains(&&key[..]))
}

fn has_only_own_rows(path: &Path, format: Format, options: &ReadOptions) -> Result<bool> {
    let input = lines::contents(lines::open_file(path)?, path)?;
    let is_own = |fields: Fields| are_own_keys(fields.0.iter().map(|(key, _)| key));
    Ok(match format {
        Format::Jsonl | Format::Json => json::read(input, path.into())?
            .all(|row| row.and_then(|(_, row)| Fields::of(row)).is_ok_and(is_own)),
        _ => table::read(input, path, format, options)?.all(|row| row.is_ok_and(|(_, row)| is_own(row))),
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
        return r2a_files::read_text(path).is_ok_and(|config| config.contains("<Choice "));
    }
    ReadOptions { from: Some(format), ..ReadOptions::default() }
        .open(path, Needs::Text, &Warnings::default())
        .is_ok()
}

pub fn has_labels(path: &Path, format: Format) -> bool {
    let options = ReadOptions { from: Some(format), ..ReadOptions::default() };
    let rows = options.open(path, Needs::Labels, &Warnings::default());
    rows.into_iter().flatten().flatten().any(|row| row.label.is_some())
}
