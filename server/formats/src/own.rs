//! r2a's own row: `{"id", "text", "question", "label", "rationales", "annotator"}`, of which only `text` is required.
//! It is the same in JSON and in a table.

use anyhow::{Context, Result, ensure};
use r2a_shared::api::QuestionKind;
use serde_json::{Value, json};

use super::definition::{Definition, Dialect, Layout, Reader, Signature, Writer};
use super::evidence::{self, Text};
use super::fields::{Fields, all_labels, number};
use super::offsets::{OffsetMap, quotes};
use super::source::{Quoted, Source};
use super::tools::label_studio;
use super::{Cell, Details, Label, Labels, Needs, Place, ReadOptions, Row, Unit, answers, sheet, sink};

pub const JSONL: Definition = Definition {
    endings: &["jsonl", "ndjson"],
    download_ending: "jsonl",
    import_title: Some("JSON"),
    export_title: Some("JSON Lines"),
    unit: Unit::CodePoints,
    writes_other_units: true,
    loses_rulings: false,
    reader: Reader::Json(&DIALECT),
    writer: Writer::Stream(|out, unit| Ok(sink::lines(out, move |rows| entries(rows, unit)))),
    sheet: Some(sheet::json_lines::write),
    signature: Signature::OwnKeys,
};

pub static DIALECT: Dialect = Dialect { recognises, parse, layout: Layout::FLAT };

pub const JSON: Definition = Definition {
    endings: &["json"],
    download_ending: "json",
    import_title: None,
    export_title: None,
    writer: Writer::Stream(|out, unit| Ok(sink::list(out, move |rows| entries(rows, unit)))),
    sheet: None,
    ..JSONL
};

/// The key that marks a row as one that r2a wrote, and holds the version of the layout.
pub const FORMAT_KEY: &str = "r2a_format";
/// A row that names no question is written as version 1, which earlier releases read.
const FORMAT_VERSION: u32 = 2;

/// Every key that is written, in order.
pub const KEYS: [&str; 22] = [
    "id",
    "text",
    "label",
    "rationales",
    "annotator",
    "quotes",
    "offsets",
    "seconds",
    "submitted",
    "attention",
    "model",
    "late",
    "excluded",
    "settled_label",
    "gold_label",
    "skip_reason",
    "explanation",
    FORMAT_KEY,
    "annotator_note",
    "question",
    KIND_KEY,
    "settled_in_review",
];

pub const KIND_KEY: &str = "question_kind";

/// Whether the row is surely in this layout, and not another tool's.
fn recognises(fields: &Fields, options: &ReadOptions) -> bool {
    let is_named = options.names_labels() || options.rationales_column.is_some();
    is_named || [FORMAT_KEY, "rationales", "annotation_id"].iter().any(|key| fields.get(key).is_some())
}

fn parse(mut fields: Fields, place: &Place, source: &Source) -> Result<Vec<Row>> {
    let Source { options, needs, .. } = source;
    let version = fields.take(FORMAT_KEY)?;
    ensure!(
        version
            .as_ref()
            .is_none_or(|version| (1..=FORMAT_VERSION).any(|known| number(version) == Some(known.into()))),
        "the row's {FORMAT_KEY} is not from 1 to {FORMAT_VERSION}; a newer r2a may have written it"
    );
    // In other people's files, the keys that r2a adds may mean anything.
    let is_export = version.is_some();
    source.seen.borrow_mut().is_export = is_export;
    let text = Text::take(&mut fields, options.text_column())?;
    if fields.get("annotation_id").is_some() {
        label_studio::check_is_text(&text.text)?;
    }
    let mut row = Row::new(place, text.text.clone());
    row.id = fields.take(options.id_column())?.unwrap_or_default();
    let mut names = Vec::new();
    match needs {
        Needs::Text => {}
        _ if !is_export => {
            (row.rationales, names) =
                evidence::read(&mut fields, options.rationales_column(), &text, place, source)?
        }
        _ => {
            if let Some(mut found) = evidence::offsets_in(&mut fields, options.rationales_column())? {
                let unit = quote_and_measure(&mut fields, &mut found)?;
                row.rationales = Some(source.spans(&row.text, &found, unit)?);
            }
        }
    }
    if *needs < Needs::Labels {
        return Ok(vec![row]);
    }
    row.annotator = fields.name(options.annotator_column())?.filter(|name| !options.is_missing(name));
    read_question(&mut row, &mut fields, options);
    if is_export {
        row.details = details(&mut fields, row.is_any_of())?;
    }
    row.details.explanation = fields.name("explanation").ok().flatten();
    answers::of_columns(row, &text, fields, &names, source)
}

/// Gives the row its question, and that one's kind.
pub fn read_question(row: &mut Row, fields: &mut Fields, options: &ReadOptions) {
    // In other people's files, these keys may hold anything.
    row.question = fields.name(options.question_column()).ok().flatten();
    let kind = fields.name(KIND_KEY).ok().flatten().filter(|_| row.question.is_some());
    row.question_kind = kind.as_deref().and_then(QuestionKind::named);
}

/// Gives each span its quote, and returns the row's unit.
fn quote_and_measure(fields: &mut Fields, found: &mut [Quoted]) -> Result<Unit> {
    let quotes = fields.list("quotes")?.unwrap_or_default();
    for ((_, quote), given) in found.iter_mut().zip(quotes) {
        *quote = given.as_str().map(Into::into);
    }
    let unit = fields.name("offsets")?;
    unit.map_or(Ok(Unit::CodePoints), |name| {
        name.parse().ok().with_context(|| format!("\"offsets\" is not a unit: {name:.40}"))
    })
}

fn labels(fields: &mut Fields, name: &str, is_any_of: bool) -> Result<Option<Labels>> {
    if !is_any_of {
        return Ok(fields.name(name)?.map(Labels::One));
    }
    let names = |list| Ok(Labels::Many(all_labels(list)?.iter().map(Label::to_string).collect()));
    fields.list(name)?.map(names).transpose()
}

fn details(fields: &mut Fields, is_any_of: bool) -> Result<Details> {
    let mut amount = |name| {
        let value =
            fields.take(name)?.filter(|value| !value.as_str().is_some_and(|cell| cell.trim().is_empty()));
        let value = value.map(|value| number(&value).filter(|amount| *amount >= 0.0));
        value.map(|amount| amount.with_context(|| format!("\"{name}\" must be a number from 0"))).transpose()
    };
    Ok(Details {
        seconds: amount("seconds")?,
        submitted: amount("submitted")?.map(|seconds| seconds as u64),
        attention: fields.name("attention")?,
        model: fields.name("model")?,
        late: fields.flag("late")?,
        excluded: fields.flag("excluded")?,
        settled_label: labels(fields, "settled_label", is_any_of)?,
        settled_in_review: fields.flag("settled_in_review")?,
        gold_label: labels(fields, "gold_label", is_any_of)?,
        skip_reason: fields.name("skip_reason")?,
        note: fields.name("annotator_note")?,
        explanation: None,
    })
}

/// A value for each of [`KEYS`], null where the row has none.
pub fn values(row: &Row, unit: Unit) -> [Value; KEYS.len()] {
    let mut object = json!(row.details);
    for (key, value) in [
        ("id", row.id.clone()),
        ("text", json!(row.text)),
        ("label", json!(row.label)),
        ("annotator", json!(row.annotator)),
        ("question", json!(row.question)),
        (KIND_KEY, json!(row.question_kind)),
        (FORMAT_KEY, json!(if row.question.is_some() { FORMAT_VERSION } else { 1 })),
    ] {
        object[key] = value;
    }
    if let Some(spans) = &row.rationales {
        let offset_map = OffsetMap::new(&row.text, unit);
        let written: Vec<_> = spans.iter().map(|&span| offset_map.write(span)).collect();
        let covered: Vec<_> = written.iter().flat_map(|&offsets| offset_map.read(offsets)).collect();
        object["rationales"] = json!(written);
        object["quotes"] = json!(quotes(&row.text, &covered));
        object["offsets"] = json!(unit.to_string());
    }
    KEYS.map(|key| object[key].take())
}

fn entries(rows: &[Row], unit: Unit) -> Vec<String> {
    rows.iter().map(|row| to_json(row, unit)).collect()
}

/// The row as one line of JSON, with its keys in order and then the owner's.
fn to_json(row: &Row, unit: Unit) -> String {
    let present = KEYS.iter().zip(values(row, unit)).filter(|(_, value)| !value.is_null());
    let other =
        |(name, cell): (String, Option<&Cell>)| Some(format!("{}:{}", json!(name), cell?.to_json().ok()?));
    let others = row.other_columns().into_iter().filter_map(other);
    let all: Vec<_> = present.map(|(key, value)| format!("\"{key}\":{value}")).chain(others).collect();
    format!("{{{}}}", all.join(","))
}

#[cfg(test)]
mod tests {
    use r2a_shared::text::Span;

    use super::*;
    use crate::lines::MAX_LINE_BYTES;
    use crate::reading::parse_file;

    fn parse(bytes: &[u8]) -> Result<Vec<Row>> {
        parse_file("f.jsonl", bytes, Needs::Labels)
    }

    #[test]
    fn marks_blank_lines_and_letter_case_change_nothing() {
        let file = "\u{feff}{\"Text\":\"a\\r\\nb\",\"LABEL\":\" x \",\"Rationales\":[[3.0,\"4\"]]}\r\n\r\n{\"text\":\"c\",\"label\":null}";
        let rows = parse(file.as_bytes()).unwrap();
        assert_eq!(rows[0].text, "a\r\nb");
        assert_eq!(rows[0].label, Some(Label::Text("x".into())));
        assert_eq!(rows[0].rationales, Some(vec![Span::new(3, 4)]));
        assert_eq!((&rows[1].id, rows[1].place.number, &rows[1].label), (&"2".into(), 3, &None));
    }

    #[test]
    fn a_text_of_null_is_an_empty_one() {
        assert_eq!(parse(br#"{"text": null, "month": 1}"#).unwrap()[0].text, "");
    }

    #[test]
    fn what_a_command_does_not_use_is_not_checked() {
        let line = br#"{"text": "a", "label": [[0, 1, "X"]], "rationales": [[8, 13]]}"#;
        let first = |needs| parse_file("f", line, needs);
        assert!(first(Needs::Text).is_ok() && first(Needs::Highlights).is_err());
    }

    #[test]
    fn a_broken_row_is_named_with_its_cause() {
        let long = vec![b' '; MAX_LINE_BYTES + 1];
        let cases: [(&[u8], &str); 11] = [
            (b"text,label", "one JSON object a line"),
            (b"[{\"text\":\"a\"}]", "one JSON object a line"),
            (b"{\"text\":\"caf\xe9\"}", "not UTF-8"),
            (b"{\"review\":\"a\"}", "no \"text\"; its other keys are [\"review\"]"),
            (b"{\"text\":\"a\",\"Text\":\"b\"}", "both mean"),
            (b"{\"text\":\"a\",\"label\":{}}", "one string"),
            (b"{\"text\":\"a\",\"r2a_format\":3}", "a newer r2a"),
            (
                br#"{"text":"a b","rationales":[[0,1]],"quotes":["b"],"r2a_format":1}"#,
                "covers \"a\", and the file quotes \"b\"",
            ),
            (b"{\"text\":\"a\",\"rationales\":[[-1,1]]}", "[start, end] pairs"),
            (b"{\"text\":\"a\",\"rationales\":[[0,2]]}", "[0, 2] is outside the text"),
            (&long, "limit of 16 MiB"),
        ];
        for (line, cause) in cases {
            let message = format!("{:#}", parse(&[b"{\"text\":\"fine\"}\n", line].concat()).unwrap_err());
            assert!(message.starts_with("f.jsonl, line 2: ") && message.contains(cause), "{message}");
        }
    }

    #[test]
    fn spans_that_cover_a_text_over_and_over_are_refused() {
        let row = json!({"text": "a".repeat(100_000), "rationales": vec![[0, 100_000]; 200]});
        let message = format!("{:#}", parse(row.to_string().as_bytes()).unwrap_err());
        assert!(message.contains("the spans overlap"), "{message}");
    }
}
