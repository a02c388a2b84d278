//! Label Studio's JSON: a list of tasks, each with its annotations.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{SPAN_NAME, is_own_entry};
use crate::definition::{Definition, Layout, Output, Reader, Signature, Writer};
use crate::fields::{Fields, number, offsets, only_label};
use crate::offsets::{OffsetMap, quotes};
use crate::sink::{self, Sink};
use crate::source::Source;
use crate::{Needs, Place, ReadOptions, Row, Unit};

pub const TASKS: Definition = Definition {
    endings: &[],
    download_ending: "label-studio.json",
    import_title: None,
    export_title: Some("Label Studio"),
    unit: Unit::CodePoints,
    writes_other_units: true,
    loses_rulings: true,
    reader: Reader::Json {
        recognises,
        parse,
        layout: Layout { columns_under: Some("data"), answer_keys: &[] },
    },
    writer: Writer::Stream(|out, unit| {
        Ok(sink::list(out, move |rows| vec![to_json(rows, unit).to_string()]))
    }),
    sheet: None,
    signature: Signature::Start(|first, second| {
        (first, second) == ("[]", "")
            || first == "[" && is_own_entry(second.trim_end_matches(','), "annotations", &["data"])
    }),
};

pub const CONFIG: Definition = Definition {
    download_ending: "label-studio.xml",
    export_title: Some("Label Studio's config"),
    loses_rulings: false,
    reader: Reader::Stream(|_, _, _| bail!("a Label Studio config holds no rows")),
    writer: Writer::Stream(|out, _| Ok(Box::new(ConfigWriter { out, labels: BTreeSet::new() }))),
    signature: Signature::Start(|first, _| {
        config(&BTreeSet::new())
            .split_once("</Choices>")
            .is_some_and(|(opening, _)| first.starts_with(opening))
    }),
    ..TASKS
};

/// Each annotation becomes a row, with its own copy of the task's text and id.
const MAX_COPIED_BYTES: usize = 256 << 20;

fn recognises(fields: &Fields, _: &ReadOptions) -> bool {
    fields.get("data").is_some_and(Value::is_object) && fields.get("text").is_none()
}

/// A row for each annotation, or one for the bare task. Predictions are nobody's work, and are left out.
fn parse(mut task: Fields, place: &Place, source: &Source) -> Result<Vec<Row>> {
    let data = task.take("data")?.context("the task has no \"data\"; export it as JSON, not JSON-MIN")?;
    let mut data = Fields::of(data)?;
    let id = data.take(source.options.id_column())?.or(task.take("id")?);
    let column = match (&source.options.text_column, &data.0[..]) {
        (None, [(only, _)]) => only.clone(),
        _ => source.options.text_column().into(),
    };
    let bare = Row { id: id.unwrap_or_default(), ..Row::new(place, data.text(&column)?) };
    let mut rows = Vec::new();
    if source.needs > Needs::Text {
        let annotations = task.list("annotations")?.or(task.list("completions")?).unwrap_or_default();
        let copied = annotations.len() * (bare.text.len() + bare.id.to_string().len());
        ensure!(
            copied <= MAX_COPIED_BYTES,
            "the task's annotations make more than the limit of 256 MiB of rows"
        );
        for annotation in annotations {
            if annotation["was_cancelled"] == true || annotation["skipped"] == true {
                source.warnings.add(place, "an annotation that was cancelled is left out");
            } else {
                rows.push(annotated(bare.clone(), &annotation, source)?);
            }
        }
    }
    Ok(if rows.is_empty() { vec![bare] } else { rows })
}

fn annotated(mut row: Row, annotation: &Value, source: &Source) -> Result<Row> {
    let results = annotation["result"].as_array().context("an annotation has no \"result\" list")?;
    let mut labels = Vec::new();
    let mut found = Vec::new();
    for result in results {
        let value = &result["value"];
        match (result["type"].as_str(), offsets(&value["start"], &value["end"])) {
            (Some("labels"), Some(offsets)) => found.push((offsets, value["text"].as_str().map(Into::into))),
            (Some("labels"), None) => bail!("a span has no whole numbers for \"start\" and \"end\""),
            // With offsets, it is a choice about one span.
            (Some("choices"), None) => {
                labels.extend(value["choices"].as_array().cloned().unwrap_or_default())
            }
            _ => {
                source.warnings.add(&row.place, "a result that is not the text's label or a span is left out")
            }
        }
    }
    let user = &annotation["completed_by"];
    let names = results.iter().map(|result| &result["meta"]["annotator"]);
    let name =
        names.chain([&user["email"], &user["id"], user]).find(|name| name.is_string() || name.is_number());
    row.annotator = name.map(|name| name.as_str().map_or_else(|| name.to_string(), Into::into));
    row.label = only_label(labels)?;
    row.rationales = Some(source.spans(&row.text, &found, Unit::CodePoints)?);
    row.details.seconds = number(&annotation["lead_time"]).filter(|seconds| *seconds >= 0.0);
    Ok(row)
}

/// One task. Label Studio refuses a `completed_by` that is not one of its users, so names go in `meta`.
fn to_json(rows: &[Row], unit: Unit) -> Value {
    let text = &rows[0].text;
    let offset_map = OffsetMap::new(&rows[0].text, unit);
    let annotation = |row: &Row| {
        let result = |from: &str, kind: &str, value: Value| {
            let mut result = json!({"from_name": from, "to_name": "text", "type": kind, "value": value});
            if let Some(name) = &row.annotator {
                result["meta"] = json!({"annotator": name});
            }
            result
        };
        let label =
            row.label.iter().map(|label| result("label", "choices", json!({"choices": [label.to_string()]})));
        let spans = row.rationales.as_deref().unwrap_or_default();
        let spans = spans.iter().zip(quotes(text, spans)).map(|(&span, quote)| {
            let [start, end] = offset_map.write(span);
            result(
                "rationale",
                "labels",
                json!({"start": start, "end": end, "text": quote, "labels": [SPAN_NAME]}),
            )
        });
        json!({"result": label.chain(spans).collect::<Vec<_>>(), "was_cancelled": false, "lead_time": row.details.seconds})
    };
    let annotated = rows.iter().filter(|row| row.label.is_some() || row.rationales.is_some());
    let mut task =
        json!({"data": {"text": text}, "annotations": annotated.map(annotation).collect::<Vec<_>>()});
    if !rows[0].id.is_null() {
        task["data"]["id"] = rows[0].id.clone();
    }
    task
}

struct ConfigWriter<'a> {
    out: Output<'a>,
    labels: BTreeSet<String>,
}

impl Sink for ConfigWriter<'_> {
    fn item(&mut self, rows: &[Row]) -> Result<()> {
        self.labels.extend(rows.iter().flat_map(|row| &row.label).map(ToString::to_string));
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.out.write_all(config(&self.labels).as_bytes())?;
        Ok(self.out.flush()?)
    }
}

/// The labelling interface whose names the tasks use.
fn config(labels: &BTreeSet<String>) -> String {
    let view = maud::html! {
        View {
            Labels name="rationale" toName="text" { Label value=(SPAN_NAME) {} }
            Text name="text" value="$text" {}
            Choices name="label" toName="text" choice="single" {
                @for label in labels { Choice value=(label) {} }
            }
        }
    };
    view.into_string() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::testing::{fault, read};

    fn task(start: usize, end: usize) -> String {
        let span = json!({"type": "labels", "value": {"start": start, "end": end, "text": "not\\nclean"}});
        let choice = json!({"type": "choices", "value": {"choices": ["neg"]}});
        let annotations = json!([
            {"completed_by": 4, "result": [span, choice]},
            {"completed_by": {"id": 5, "email": "b@example.org"}, "result": [choice]},
            {"completed_by": 6, "was_cancelled": true, "result": [choice]},
        ]);
        let first = json!({"id": 1, "data": {"review": "👍🏽 not\nclean at all"}, "annotations": annotations});
        format!("{:#}", json!([first, {"data": {"text": "new"}, "predictions": [{"result": [choice]}]}]))
    }

    #[test]
    fn each_annotation_is_a_row_unless_it_was_cancelled() {
        assert_eq!(read(&task(3, 12)), ["neg by 4: not\nclean", "neg by b@example.org: ", "- by -: -"]);
    }

    #[test]
    fn an_old_export_in_utf16_is_caught_by_its_quotes() {
        let message = fault(&task(5, 14));
        assert!(message.starts_with("f, entry 1: ") && message.contains("the file quotes"), "{message}");
        assert!(fault(&task(4, 6)).contains("the file quotes"));
    }

    #[test]
    fn a_label_stays_text_in_the_config() {
        assert!(config(&["a\"<b>".into()].into()).contains(r#"<Choice value="a&quot;&lt;b&gt;">"#));
    }

    #[test]
    fn a_small_task_cannot_become_gigabytes_of_rows() {
        let annotations = vec![json!({"result": []}); 30_000];
        let task = json!({"data": {"text": "a".repeat(100_000)}, "annotations": annotations});
        assert!(fault(&task.to_string()).contains("limit of 256 MiB"));
    }
}
