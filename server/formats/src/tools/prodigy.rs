//! Prodigy's JSON Lines.

use anyhow::{Context, Result, bail};
use r2a_shared::text::{Span, words};
use serde_json::{Value, json};

use super::{SPAN_NAME, cut, is_own_entry, token_range};
use crate::definition::{Definition, Layout, Reader, Signature, Writer};
use crate::fields::{Fields, offsets, only_label};
use crate::offsets::quotes;
use crate::source::Source;
use crate::{Needs, Place, ReadOptions, Row, Unit, sink};

pub const PRODIGY: Definition = Definition {
    endings: &[],
    download_ending: "prodigy.jsonl",
    import_title: None,
    export_title: Some("Prodigy"),
    unit: Unit::CodePoints,
    writes_other_units: false,
    loses_rulings: true,
    reader: Reader::Json {
        recognises,
        parse: |fields, place, source| Ok(parse(fields, place, source)?.into_iter().collect()),
        layout: Layout {
            columns_under: None,
            answer_keys: &[
                "accept",
                "answer",
                "spans",
                "tokens",
                "options",
                "config",
                "_annotator_id",
                "_session_id",
                "_timestamp",
                "_view_id",
                "_input_hash",
                "_task_hash",
            ],
        },
    },
    writer: Writer::Stream(|out, _| {
        Ok(sink::lines(out, |rows| rows.iter().map(|row| to_json(row).to_string()).collect()))
    }),
    sheet: None,
    signature: Signature::Start(|first, _| {
        let others = ["_annotator_id", "_session_id", "accept", "answer", "meta", "spans", "text"];
        is_own_entry(first, "tokens", &others)
    }),
};

fn recognises(fields: &Fields, _: &ReadOptions) -> bool {
    let answer = fields.get("answer").and_then(Value::as_str).map(str::to_lowercase);
    matches!(answer.as_deref(), Some("accept" | "reject" | "ignore"))
        || fields.get("_input_hash").is_some()
        || ["spans", "accept"].iter().any(|key| fields.get(key).is_some_and(Value::is_array))
}

fn parse(mut fields: Fields, place: &Place, source: &Source) -> Result<Option<Row>> {
    let mut row = Row::new(place, fields.text(source.options.text_column())?);
    let id = source.options.id_column();
    let in_meta = fields.take("meta")?.and_then(|meta| meta.get(id).cloned());
    row.id = fields.take(id)?.or(in_meta).unwrap_or_default();
    if source.needs == Needs::Text {
        return Ok(Some(row));
    }
    match fields.name("answer")?.map(|answer| answer.to_lowercase()).as_deref() {
        None | Some("accept") => {}
        Some("reject" | "ignore") => {
            source.warnings.add(place, "a row that was rejected or ignored is left out");
            return Ok(None);
        }
        Some(other) => bail!("\"answer\" is {other:?}, and must be accept, reject or ignore"),
    }
    // The binary interface has no choices: there the label is the one that was accepted.
    row.label = match fields.list("accept")? {
        Some(chosen) => only_label(chosen)?,
        None => fields.label("label")?,
    };
    row.annotator = match &source.options.annotator_column {
        Some(column) => fields.name(column)?,
        None => fields.name("_annotator_id")?.or(fields.name("_session_id")?),
    };
    if let Some(spans) = fields.list("spans")? {
        let span = |span: &Value| {
            Some((offsets(&span["start"], &span["end"])?, span["text"].as_str().map(Into::into)))
        };
        let found = spans.iter().map(span).collect::<Option<Vec<_>>>();
        let found = found.context("a span must have whole numbers for \"start\" and \"end\"")?;
        row.rationales = Some(source.spans(&row.text, &found, Unit::CodePoints)?);
    }
    Ok(Some(row))
}

/// Prodigy wants a span to start and end with a token, so one loses any space at its edges.
fn to_json(row: &Row) -> Value {
    let spans = row.rationales.as_deref().unwrap_or_default();
    let tokens = cut(words(&row.text).map(|word| word.span), spans.iter().copied());
    let token = |(id, (span, text)): (usize, (&Span, &str))| {
        let spaced = tokens.get(id + 1).is_some_and(|next| next.start > span.end);
        json!({"text": text, "start": span.start.0, "end": span.end.0, "id": id, "ws": spaced})
    };
    let listed: Value = tokens.iter().zip(quotes(&row.text, &tokens)).enumerate().map(token).collect();
    let mut object = json!({"text": row.text, "tokens": listed});
    if row.rationales.is_some() {
        let span = |range: std::ops::Range<usize>| {
            let first = range.start;
            let last = range.end - 1;
            let start = tokens[first].start.0;
            let end = tokens[last].end.0;
            json!({"start": start, "end": end, "token_start": first, "token_end": last, "label": SPAN_NAME})
        };
        object["spans"] = spans.iter().filter_map(|&span| token_range(&tokens, span)).map(span).collect();
    }
    if let Some(label) = &row.label {
        object["accept"] = json!([label]);
    }
    if row.label.is_some() || row.rationales.is_some() {
        object["answer"] = json!("accept");
    }
    if let Some(name) = &row.annotator {
        (object["_annotator_id"], object["_session_id"]) = (json!(name), json!(name));
    }
    if !row.id.is_null() {
        object["meta"] = json!({"id": row.id});
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::parse_file;
    use crate::tools::testing::read;

    #[test]
    fn only_accepted_rows_are_examples() {
        let file = r#"{"text": "👍🏽 crisp", "spans": [{"start": 3, "end": 8}], "accept": ["pos"], "answer": "accept", "_session_id": "ann"}
            {"text": "a", "label": "pos", "answer": "reject"}
            {"text": "b", "accept": ["pos"], "answer": "ignore"}
            {"text": "c", "label": "neg", "answer": "accept"}"#;
        assert_eq!(read(file), ["pos by ann: crisp", "neg by -: -"]);
    }

    #[test]
    fn the_last_token_of_a_span_is_inclusive() {
        let rows = parse_file("f", br#"{"text": "so very stale.", "rationales": [[2, 13]]}"#, Needs::Labels);
        let expected = json!([{"start": 3, "end": 13, "token_start": 1, "token_end": 2, "label": "why"}]);
        assert_eq!(to_json(&rows.unwrap()[0])["spans"], expected);
    }
}
