//! r2a's JSON Lines: `{"id", "text", "label", "rationales", "annotator"}`, of which only `text` is required.

use anyhow::{Context, Result, anyhow, bail, ensure};
use r2a_shared::text::Span;
use serde_json::{Map, Value};

use super::{Label, Needs, Place, Row};

pub fn parse(line: &str, place: &Place, needs: Needs) -> Result<Row> {
    let mut fields: Map<String, Value> = serde_json::from_str(line.trim()).map_err(|error| {
        let cause = error.to_string().replace("line 1 ", "");
        anyhow!("expected one JSON object a line, such as {{\"text\": \"...\"}} ({cause})")
    })?;
    let text = match take(&mut fields, "text")? {
        Some(Value::String(text)) => text,
        Some(_) => bail!("\"text\" must be a string"),
        None => bail!("the row has no \"text\"; its other keys are {:?}", fields.keys().collect::<Vec<_>>()),
    };
    let label = match take(&mut fields, "label")?.filter(|_| needs >= Needs::Labels) {
        Some(Value::String(name)) => {
            Some(name.trim()).filter(|name| !name.is_empty()).map(|name| Label::Text(name.into()))
        }
        Some(Value::Number(number)) => Some(Label::Number(number)),
        Some(Value::Bool(flag)) => Some(Label::Flag(flag)),
        Some(_) => bail!("\"label\" must be one string, number or boolean"),
        None => None,
    };
    let rationales = take(&mut fields, "rationales")?.filter(|_| needs >= Needs::Highlights);
    let rationales = rationales.as_ref().map(parse_spans).transpose()?;
    let annotator = match take(&mut fields, "annotator")?.filter(|_| needs >= Needs::Labels) {
        Some(Value::String(name)) => Some(name.trim().to_owned()).filter(|name| !name.is_empty()),
        Some(Value::Number(number)) => Some(Label::Number(number).to_string()),
        Some(_) => bail!("\"annotator\" must be one string or number"),
        None => None,
    };
    let id = take(&mut fields, "id")?.unwrap_or_default();
    Ok(Row { id, label, rationales, annotator, ..Row::new(place, text) })
}

/// Data frames and spreadsheets also write the offset 4 as `4.0` or `"4"`.
fn parse_spans(spans: &Value) -> Result<Vec<Span>> {
    let offset = |value: &Value| {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
        (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
    };
    let span = |pair: &Value| match &pair.as_array()?[..] {
        [start, end] => Some(Span::new(offset(start)?, offset(end)?)),
        _ => None,
    };
    let spans = spans.as_array().and_then(|spans| spans.iter().map(span).collect());
    spans.context(
        "\"rationales\" must be a list of [start, end] pairs of whole numbers, such as [[0, 4], [9, 12]]",
    )
}

/// Takes a field, whatever the case of its key. Null counts as absent.
fn take(fields: &mut Map<String, Value>, name: &str) -> Result<Option<Value>> {
    let keys: Vec<_> = fields.keys().filter(|key| key.trim().eq_ignore_ascii_case(name)).cloned().collect();
    ensure!(keys.len() < 2, "the keys {keys:?} both mean \"{name}\"; keep one");
    Ok(keys.first().and_then(|key| fields.remove(key)).filter(|value| !value.is_null()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::lines::MAX_LINE_BYTES;
    use crate::data::rows::parse_file;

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
        assert_eq!((&rows[1].id, rows[1].place.line, &rows[1].label), (&"2".into(), 3, &None));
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
        let cases: [(&[u8], &str); 9] = [
            (b"text,label", "one JSON object a line"),
            (b"[{\"text\":\"a\"}]", "one JSON object a line"),
            (b"{\"text\":\"caf\xe9\"}", "not UTF-8"),
            (b"{\"review\":\"a\"}", "no \"text\"; its other keys are [\"review\"]"),
            (b"{\"text\":\"a\",\"Text\":\"b\"}", "both mean"),
            (b"{\"text\":\"a\",\"label\":[\"x\"]}", "one string"),
            (b"{\"text\":\"a\",\"rationales\":[[-1,1]]}", "[start, end] pairs"),
            (b"{\"text\":\"a\",\"rationales\":[[0,2]]}", "[0, 2] is outside the text"),
            (&long, "limit of 16 MiB"),
        ];
        for (line, cause) in cases {
            let message = format!("{:#}", parse(&[b"{\"text\":\"fine\"}\n", line].concat()).unwrap_err());
            assert!(message.starts_with("f.jsonl, line 2: ") && message.contains(cause), "{message}");
        }
    }
}
