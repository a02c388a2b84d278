//! JSON files as rows: a value on each line, or the entries of one list, read one at a time.

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use r2a_files::cannot_read;
use serde::Deserialize;
use serde_json::Value;

use super::lines::{self, MAX_LINE_BYTES};
use super::{Format, Place};

type Values = Box<dyn Iterator<Item = Result<(Place, Value)>>>;

pub fn read(mut input: impl BufRead + 'static, file: Arc<Path>) -> Result<Values> {
    let start = input.fill_buf().with_context(|| cannot_read(&file))?;
    let is_list = start.trim_ascii_start().starts_with(b"[");
    if is_list || Format::of(&file) == Some(Format::Json) {
        return Ok(Box::new(entries(input, file, is_list)));
    }
    Ok(Box::new(lines::read(input, file).map(|line| {
        let (place, line) = line?;
        let value = serde_json::from_str(line.trim()).ok().filter(Value::is_object).with_context(|| {
            let cause = serde_json::from_str::<serde_json::Map<_, _>>(line.trim()).err();
            let cause = cause.map(|cause| cause.to_string().replace("line 1 ", "")).unwrap_or_default();
            format!("expected one JSON object a line, such as {{\"text\": \"...\"}} ({cause})")
        });
        Ok((place.clone(), value.context(place)?))
    })))
}

/// After a fault the next entry cannot be found, so that is the last.
fn entries(
    mut input: impl BufRead,
    file: Arc<Path>,
    is_list: bool,
) -> impl Iterator<Item = Result<(Place, Value)>> {
    let mut place = Place { file, unit: "entry", number: 0 };
    let mut next = move |first: bool| -> Result<Option<Value>> {
        if is_list {
            let mark = peek(&mut input)?;
            input.consume(usize::from(mark.is_some()));
            let closed = match mark {
                Some(b']') => true,
                Some(b',') => false,
                Some(b'[') if first => false,
                None => bail!("the list has no closing ]; the file may be cut off"),
                Some(_) => bail!("expected a comma before it"),
            };
            if closed || peek(&mut input)? == Some(b']') {
                input.consume(usize::from(!closed));
                return peek(&mut input)?.map_or(Ok(None), |_| Err(anyhow!("there is more after the list")));
            }
        } else if peek(&mut input)?.is_none() {
            return Ok(None);
        }
        let mut entry = input.by_ref().take(MAX_LINE_BYTES as u64);
        match Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut entry)) {
            Ok(value) => Ok(Some(value)),
            Err(_) if entry.limit() == 0 => bail!("the entry is longer than the limit of 16 MiB"),
            Err(error) => bail!("it is not JSON in UTF-8 ({error} of the entry)"),
        }
    };
    lines::until_fault(move || {
        place.number += 1;
        let value = next(place.number == 1).with_context(|| place.clone())?;
        Ok(value.map(|value| (place.clone(), value)))
    })
}

/// The next byte that is not white space.
fn peek(input: &mut impl BufRead) -> Result<Option<u8>> {
    loop {
        match input.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() => input.consume(1),
            byte => return Ok(byte),
        }
    }
}
