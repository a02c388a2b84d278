//! Other annotation tools' files.

pub mod doccano;
pub mod eraser;
pub mod label_studio;
pub mod prodigy;

use r2a_shared::text::{CodePoint, Span};
use serde_json::Value;

/// These tools want a name for each span.
const SPAN_NAME: &str = "why";

/// Another tool's layout has no mark of ours. But r2a writes only these keys, in order and with no spaces.
fn is_own_entry(line: &str, required: &str, others: &[&str]) -> bool {
    let Ok(entry @ Value::Object(_)) = serde_json::from_str(line) else { return false };
    let mut keys = entry.as_object().into_iter().flat_map(|object| object.keys());
    entry.get(required).is_some()
        && keys.all(|key| key == required || others.contains(&&key[..]))
        && serde_json::to_string(&entry).is_ok_and(|written| written == line)
}

/// The tokens, cut again wherever a span starts or ends inside one.
fn cut(tokens: impl Iterator<Item = Span>, spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let edges: std::collections::BTreeSet<CodePoint> =
        spans.flat_map(|span| [span.start, span.end]).collect();
    let mut parts = Vec::new();
    for Span { mut start, end } in tokens {
        for &edge in edges.range(CodePoint(start.0 + 1)..end).chain([&end]) {
            parts.push(Span { start, end: edge });
            start = edge;
        }
    }
    parts
}

/// The tokens under a span, or `None` if it covers only the space between two.
fn token_range(tokens: &[Span], span: Span) -> Option<std::ops::Range<usize>> {
    let first = tokens.partition_point(|token| token.end <= span.start);
    let end = tokens.partition_point(|token| token.start < span.end);
    (first < end).then_some(first..end)
}

#[cfg(test)]
mod testing {
    use crate::offsets::quotes;
    use crate::reading::parse_file;
    use crate::{Needs, Row};

    /// Each row as `label by annotator: quote|quote`.
    pub fn summary(rows: &[Row]) -> Vec<String> {
        let one = |row: &Row| {
            let label = row.label.as_ref().map_or("-".into(), ToString::to_string);
            let quotes =
                row.rationales.as_ref().map_or("-".into(), |spans| quotes(&row.text, spans).join("|"));
            format!("{label} by {}: {quotes}", row.annotator.as_deref().unwrap_or("-"))
        };
        rows.iter().map(one).collect()
    }

    pub fn read(file: &str) -> Vec<String> {
        summary(&parse_file("f", file.as_bytes(), Needs::Labels).unwrap())
    }

    pub fn fault(file: &str) -> String {
        format!("{:#}", parse_file("f", file.as_bytes(), Needs::Labels).unwrap_err())
    }
}
