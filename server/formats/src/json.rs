//! JSON files as rows: a value on each line, or the entries of one list, read one at a time.

use std::fmt::Display;
use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use r2a_files::cannot_read;
use serde_json::Value;
use serde_json::value::RawValue;
use struson::reader::{JsonReader, JsonStreamReader, ReaderSettings};
use struson::writer::{JsonStreamWriter, JsonWriter};

use super::Place;
use super::lines::{self, MAX_LINE_BYTES, plain_name};

/// A value, and the JSON that it came from, which has its keys in order and all its digits.
pub struct Entry {
    pub value: Value,
    pub json: String,
}

impl Entry {
    fn parse(json: String) -> Result<Self> {
        Ok(Self { value: serde_json::from_str(&json)?, json })
    }
}

type Entries = Box<dyn Iterator<Item = Result<(Place, Entry)>>>;

pub fn read(mut input: impl BufRead + 'static, file: Arc<Path>) -> Result<Entries> {
    let start = input.fill_buf().with_context(|| cannot_read(&file))?;
    let is_list = start.trim_ascii_start().starts_with(b"[");
    if is_list {
        return Ok(Box::new(entries(input, file)));
    }
    if plain_name(&file).ends_with(".json") {
        return Ok(Box::new(documents(input, file)));
    }
    Ok(Box::new(lines::read(input, file).map(|line| {
        let (place, line) = line?;
        let value = serde_json::from_str(line.trim()).ok().filter(Value::is_object).with_context(|| {
            let cause = serde_json::from_str::<serde_json::Map<_, _>>(line.trim()).err();
            let cause = cause.map(|cause| cause.to_string().replace("line 1 ", "")).unwrap_or_default();
            format!("expected one JSON object a line, such as {{\"text\": \"...\"}} ({cause})")
        });
        Ok((place.clone(), Entry { value: value.context(place)?, json: line.trim().into() }))
    })))
}

/// The entries of a list. After a fault the next one cannot be found, so that is the last.
fn entries(input: impl Read, file: Arc<Path>) -> impl Iterator<Item = Result<(Place, Entry)>> {
    let settings = ReaderSettings {
        allow_trailing_comma: true,
        restrict_number_values: false,
        track_path: false,
        ..ReaderSettings::default()
    };
    let mut reader = Some(JsonStreamReader::new_custom(input.take(u64::MAX), settings));
    numbered(file, move |is_first| {
        let Some(list) = &mut reader else { return Ok(None) };
        list.reader_mut().set_limit(u64::MAX);
        if is_first {
            list.begin_array()?;
        }
        if !list.has_next().context("the list is not whole JSON; the file may be cut off")? {
            list.end_array()?;
            reader
                .take()
                .map(JsonReader::consume_trailing_whitespace)
                .transpose()
                .context("there is more after the list")?;
            return Ok(None);
        }
        list.reader_mut().set_limit(MAX_LINE_BYTES as u64);
        // Its own deserialiser refuses a whole number of over 64 bits.
        let mut writer = JsonStreamWriter::new(Vec::new());
        let copied = list.transfer_to(&mut writer);
        within_limit(copied, list.reader_mut().limit())?;
        Entry::parse(String::from_utf8(writer.finish_document()?)?).map(Some)
    })
}

/// Values one after another, each on any number of lines.
fn documents(input: impl Read, file: Arc<Path>) -> impl Iterator<Item = Result<(Place, Entry)>> {
    let mut input = input.take(0);
    numbered(file, move |_| {
        input.set_limit(MAX_LINE_BYTES as u64);
        let document = serde_json::Deserializer::from_reader(&mut input).into_iter().next().transpose();
        let document: Option<Box<RawValue>> = within_limit(document, input.limit())?;
        document.map(|document| Entry::parse(document.get().into())).transpose()
    })
}

fn within_limit<T>(entry: Result<T, impl Display>, bytes_left: u64) -> Result<T> {
    ensure!(bytes_left > 0, "the entry is longer than the limit of 16 MiB");
    entry.map_err(|error| anyhow!("it is not JSON in UTF-8 ({error})"))
}

/// `next` is told whether this is the first.
fn numbered(
    file: Arc<Path>,
    mut next: impl FnMut(bool) -> Result<Option<Entry>>,
) -> impl Iterator<Item = Result<(Place, Entry)>> {
    let mut place = Place { file, unit: "entry", number: 0 };
    lines::until_fault(move || {
        place.number += 1;
        let value = next(place.number == 1).with_context(|| place.clone())?;
        Ok(value.map(|value| (place.clone(), value)))
    })
}

#[cfg(test)]
mod tests {
    use crate::Needs;
    use crate::reading::parse_file;

    fn texts(file: &[u8]) -> Result<Vec<String>, String> {
        let rows = parse_file("f.json", file, Needs::Text).map_err(|fault| format!("{fault:#}"))?;
        Ok(rows.into_iter().map(|row| row.text).collect())
    }

    #[test]
    fn a_list_is_the_same_however_it_was_saved() {
        let list =
            r#"[{"text": "é\ud83d\ude00", "score": 1e-120, "n": 123456789012345678901234567890}, "b"]"#;
        let utf16: Vec<_> = format!("\u{feff}{list}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in [
            list.as_bytes(),
            list.replace("\"b\"]", "\"b\",\r\n]\n").as_bytes(),
            format!("\u{feff} {list}").as_bytes(),
            &utf16,
            "{\n \"text\": \"é😀\"\n}\n{\"text\": \"b\"}\n".as_bytes(),
        ] {
            assert_eq!(texts(file).unwrap(), ["é😀", "b"]);
        }
    }

    #[test]
    fn a_broken_list_is_named_with_its_cause() {
        let long = format!("[\"a\", \"{}\"]", "b".repeat(17 << 20));
        let cases: [(&[u8], &str); 5] = [
            (b"[\"a\"", "may be cut off"),
            (b"[\"a\" \"b\"]", "not whole JSON"),
            (b"[\"a\"] x", "more after the list"),
            (b"[\"a\", \"caf\xe9 cold\"]", "UTF-8"),
            (long.as_bytes(), "limit of 16 MiB"),
        ];
        for (file, cause) in cases {
            let message = texts(file).unwrap_err();
            assert!(message.starts_with("f.json, entry 2: ") && message.contains(cause), "{message}");
        }
    }
}
