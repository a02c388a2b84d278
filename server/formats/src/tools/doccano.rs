//! doccano's JSON Lines. Of its four shapes, "intent and slot filling" holds both a label and spans.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{SPAN_NAME, is_own_entry};
use crate::definition::{Definition, Layout, Reader, Signature, Writer};
use crate::fields::{Fields, offsets, only_label};
use crate::offsets::OffsetMap;
use crate::source::{Quoted, Source};
use crate::{FormatError, Needs, Place, ReadOptions, Row, Unit, sink};

pub const DOCCANO: Definition = Definition {
    endings: &[],
    download_ending: "doccano.jsonl",
    import_title: None,
    export_title: Some("doccano"),
    unit: Unit::Utf16,
    writes_other_units: true,
    loses_rulings: true,
    reader: Reader::Json {
        recognises,
        parse: |fields, place, source| Ok(vec![parse(fields, place, source)?]),
        layout: Layout {
            columns_under: None,
            answer_keys: &["cats", "entities", "labels", "relations", "comments"],
        },
    },
    writer: Writer::Stream(|out, unit| {
        Ok(sink::lines(out, move |rows| rows.iter().map(|row| to_json(row, unit).to_string()).collect()))
    }),
    sheet: None,
    signature: Signature::Start(|first, _| {
        is_own_entry(first, "cats", &["annotator", "entities", "id", "text"])
    }),
};

fn recognises(fields: &Fields, _: &ReadOptions) -> bool {
    ["cats", "entities", "label"].iter().any(|key| fields.get(key).is_some_and(Value::is_array))
}

fn parse(mut fields: Fields, place: &Place, source: &Source) -> Result<Row> {
    let mut row = Row::new(place, fields.text(source.options.text_column())?);
    row.id = fields.take(source.options.id_column())?.unwrap_or_default();
    if source.needs == Needs::Text {
        return Ok(row);
    }
    let mut labels = fields.list("cats")?.unwrap_or_default();
    let mut spans = fields.list("entities")?;
    match fields.take("label")?.or(fields.take("labels")?) {
        Some(Value::Array(list)) if list.iter().any(Value::is_array) => spans = Some(list),
        Some(Value::Array(list)) if list.iter().any(Value::is_object) => {
            bail!("\"label\" is a list of objects; if this is Label Studio's JSON-MIN, export it as JSON")
        }
        Some(Value::Array(list)) => labels.extend(list),
        other => labels.extend(other),
    }
    row.label = only_label(labels)?;
    row.annotator = fields.name(source.options.annotator_column())?;
    // An item that nobody has opened has empty lists too.
    if let Some(spans) = spans.filter(|spans| !spans.is_empty() || row.label.is_some()) {
        let found = spans.iter().map(span).collect::<Option<Vec<_>>>().context(
            "a doccano span must be [start, end, name], or an object with start_offset and end_offset",
        )?;
        let spans = source.spans(&row.text, &found, DOCCANO.unit)?;
        let graphemes = OffsetMap::new(&row.text, Unit::Graphemes);
        let unit_matters = spans.iter().zip(&found).any(|(&span, found)| graphemes.write(span) != found.0);
        if unit_matters && source.options.offsets.is_none() {
            source.warnings.add_doubt(place, FormatError::UnitAssumed);
        }
        row.rationales = Some(spans);
    }
    Ok(row)
}

fn span(span: &Value) -> Option<Quoted> {
    let offsets = offsets(&span[0], &span[1]).or_else(|| offsets(&span["start_offset"], &span["end_offset"]));
    Some((offsets?, None))
}

/// doccano keeps the keys that it does not know as an example's metadata.
fn to_json(row: &Row, unit: Unit) -> Value {
    let labels: Vec<_> = row.label.iter().map(ToString::to_string).collect();
    let mut object = json!({"text": row.text, "cats": labels});
    if let Some(spans) = &row.rationales {
        let offset_map = OffsetMap::new(&row.text, unit);
        let spans = spans.iter().map(|&span| offset_map.write(span));
        object["entities"] = spans.map(|[start, end]| json!([start, end, SPAN_NAME])).collect();
    }
    for (key, value) in [("id", row.id.clone()), ("annotator", json!(row.annotator))] {
        if !value.is_null() {
            object[key] = value;
        }
    }
    object
}

#[cfg(test)]
mod tests {
    use crate::tools::testing::{fault, read};

    #[test]
    fn each_of_the_four_shapes_is_read_in_utf16() {
        let file = r#"{"text": "👍🏽 crisp", "label": ["pos"]}
            {"text": "👍🏽 crisp", "label": [[5, 10, "why"]]}
            {"text": "👍🏽 crisp", "cats": ["pos"], "entities": [[5, 10, "why"]]}
            {"text": "👍🏽 crisp", "entities": [{"id": 0, "start_offset": 5, "end_offset": 10, "label": "x"}], "relations": []}
            {"text": "👍🏽 crisp", "cats": [], "entities": []}"#;
        assert_eq!(
            read(file),
            ["pos by -: -", "- by -: crisp", "pos by -: crisp", "- by -: crisp", "- by -: -"]
        );
    }

    #[test]
    fn two_labels_are_refused() {
        assert!(fault(r#"{"text": "a", "cats": ["x", "y"]}"#).contains("r2a takes one"));
    }
}
