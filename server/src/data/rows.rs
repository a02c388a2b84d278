//! Reads r2a's JSON Lines: `{"id", "text", "label", "rationales"}`, of which only `text` is required.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::MultiGzDecoder;
use r2a_shared::text::{self, Span, Tokenizer, Tokens};
use serde_json::{Map, Value};

use super::Label;

/// Room for the longest text allowed with every character escaped.
const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Row {
    pub place: Place,
    /// As given, or else the row's number, from 1.
    pub id: Value,
    pub text: String,
    pub label: Option<Label>,
    /// `None` if nobody has annotated the row; empty if somebody marked nothing.
    pub rationales: Option<Vec<Span>>,
}

/// How much of a row a command uses. The rest is not checked, and comes back as `None`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Text,
    Highlights,
    Labels,
}

/// A file and a line in it, for messages.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file.display(), self.line)
    }
}

impl Row {
    pub fn tokenize(&self, tokenizer: &Tokenizer) -> Result<Tokens> {
        tokenizer.tokenize(&self.text).with_context(|| self.place.clone())
    }

    pub fn required_label(&self) -> Result<&Label> {
        self.label
            .as_ref()
            .with_context(|| format!("{}: the row has no \"label\", or an empty one", self.place))
    }
}

/// Every row, with its label and highlights.
pub fn read_rows(path: &Path) -> Result<Vec<Row>> {
    stream_rows(path, Needs::Labels)?.collect()
}

/// The rows one at a time, of which there must be some. A name ending in `.gz` is decompressed.
pub fn stream_rows(path: &Path, needs: Needs) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    ensure!(!path.is_dir(), "{} is a folder, and a file is needed here", path.display());
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let input: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut rows = parse_lines(BufReader::new(input), path.into(), needs).peekable();
    ensure!(rows.peek().is_some(), "{} has no rows", path.display());
    Ok(rows)
}

fn parse_lines(mut input: impl BufRead, file: Arc<Path>, needs: Needs) -> impl Iterator<Item = Result<Row>> {
    let mut place = Place { file, line: 0 };
    let mut rows = 0;
    let mut bytes = Vec::new();
    let mut next = move |place: &mut Place| loop {
        place.line += 1;
        bytes.clear();
        if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        ensure!(bytes.len() <= MAX_LINE_BYTES, "the line is longer than the limit of 16 MiB");
        let line = str::from_utf8(&bytes).map_err(|_| {
            anyhow!("the line is not UTF-8; save the file as UTF-8, or name it .gz if it is gzipped")
        })?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            rows += 1;
            return parse_row(line, place, rows, needs).map(Some);
        }
    };
    std::iter::from_fn(move || next(&mut place).with_context(|| place.clone()).transpose())
}

fn parse_row(line: &str, place: &Place, number: usize, needs: Needs) -> Result<Row> {
    let mut fields: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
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
    text::validate(&text, rationales.as_deref().unwrap_or_default())?;
    let id = take(&mut fields, "id")?.unwrap_or_else(|| number.to_string().into());
    Ok(Row { place: place.clone(), id, text, label, rationales })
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

    fn parse(bytes: &[u8]) -> Result<Vec<Row>> {
        parse_lines(bytes, Path::new("f.jsonl").into(), Needs::Labels).collect()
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
        let first = |needs| parse_lines(&line[..], Path::new("f").into(), needs).next().unwrap();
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
