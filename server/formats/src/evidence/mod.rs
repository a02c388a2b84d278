//! Highlights in the forms that people keep them in: spans, quotations, marked words, indices or a mask.

mod indices;
mod quotations;

use anyhow::{Context, Result, bail};
pub use indices::{IndexClues, Indices};
use r2a_shared::text::{self, Span};
use serde_json::Value;

use super::fields::{Fields, number, offsets, shown, unpacked};
use super::source::{Quoted, Source};
use super::{FormatError, Place, Unit};

/// The name that its file gives each span, if any. There may be fewer than spans.
pub type SpanNames = Vec<Option<String>>;

/// A row's text, and the tokens that its file has for it.
pub struct Text {
    pub text: String,
    tokens: Option<Value>,
}

fn strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array()?.iter().map(Value::as_str).collect()
}

impl Text {
    /// Takes the text out of its column. A list of tokens there becomes a text with a space between them.
    pub fn take(fields: &mut Fields, key: &str) -> Result<Self> {
        let is_of_tokens = key.to_lowercase().ends_with("tokens");
        let list = |key: &str| fields.get(key).cloned().map(unpacked).filter(|list| strings(list).is_some());
        let own = (is_of_tokens || fields.get(key).is_some_and(Value::is_array)).then(|| list(key)).flatten();
        if is_of_tokens && fields.get(key).and_then(number).is_some() {
            bail!(FormatError::NoTextKey { name: "text".into(), keys: fields.keys().cloned().collect() });
        }
        let tokens = own.clone().or_else(|| list("tokens"));
        let text = match own {
            Some(list) => fields.take(key).map(|_| strings(&list).unwrap_or_default().join(" "))?,
            None => fields.text(key)?,
        };
        Ok(Self { text, tokens })
    }

    /// Where its tokens stand. Without any from the file, they are what is between spaces.
    fn tokens(&self) -> Result<Vec<Span>> {
        let tokens =
            self.tokens.as_ref().and_then(strings).unwrap_or_else(|| self.text.split_whitespace().collect());
        let lower = |text: &str| text.chars().flat_map(|c| c.to_lowercase().next()).collect::<String>();
        let tokens: Vec<_> = tokens.into_iter().map(lower).collect();
        located(&lower(&self.text), &tokens)
            .context("the row's tokens are not its text's, so they cannot be highlighted there")
    }

    /// The spans of a mask with a 0 or a 1 for each token.
    pub fn masked(&self, mask: &Value) -> Result<Vec<Span>> {
        let Some(Evidence::Numbers(mask)) = Evidence::of(mask.clone()) else {
            bail!("a mask must be a list of 0 and 1")
        };
        Indices::Mask.spans(&mask, self)
    }
}

/// Where each token stands, if they are the text's own, in order.
fn located(text: &str, tokens: &[String]) -> Option<Vec<Span>> {
    let mut rest = text;
    let mut position = 0;
    let place = |token: &String| {
        let (before, after) = rest.split_once(&token[..])?;
        let start = position + before.chars().count();
        (rest, position) = (after, start + token.chars().count());
        Some(Span::new(start, position))
    };
    tokens.iter().map(place).collect()
}

/// A span as `[start, end]`, with or without a name, or as an object of any tool's.
pub fn span_of(span: &Value) -> Option<(Quoted, Option<String>)> {
    if let Some([start, end, rest @ ..]) = span.as_array().map(Vec::as_slice) {
        return matches!(rest, [] | [Value::String(_)])
            .then_some(((offsets(start, end)?, None), rest.first().and_then(shown)));
    }
    let offsets = offsets(&span["start"], &span["end"])
        .or_else(|| offsets(&span["start_offset"], &span["end_offset"]))?;
    let quote = [&span["text"], &span["span"]].into_iter().find_map(Value::as_str);
    let name =
        [&span["label"], &span["labels"][0], &span["annotation"], &span["name"]].into_iter().find_map(shown);
    Some(((offsets, quote.map(Into::into)), name))
}

/// The spans in a list, and their names.
pub fn spans_of(list: &[Value]) -> Option<(Vec<Quoted>, SpanNames)> {
    list.iter().map(span_of).collect()
}

/// Whether it is a list of objects that are spans, which nothing else looks like.
pub fn has_span_objects(value: &Value) -> bool {
    let may_have = value.is_array() || value.as_str().is_some_and(|cell| cell.starts_with("[{"));
    may_have
        && Some(&unpacked(value.clone())[0])
            .is_some_and(|first| first.is_object() && span_of(first).is_some())
}

enum Evidence {
    Spans(Vec<Quoted>, SpanNames),
    Numbers(Vec<usize>),
    Quotations(Vec<String>),
}

impl Evidence {
    fn of(value: Value) -> Option<Self> {
        let whole =
            |value: &Value| offsets(value, value).filter(|_| value.is_number()).map(|[number, _]| number);
        match value.as_str().and_then(printed_numbers).unwrap_or_else(|| unpacked(value)) {
            Value::String(quotation) => Some(Self::Quotations(vec![quotation])),
            Value::Array(list) => (spans_of(&list).map(|(found, names)| Self::Spans(found, names)))
                .or_else(|| list.iter().map(whole).collect::<Option<_>>().map(Self::Numbers))
                .or_else(|| {
                    list.iter()
                        .map(|quotation| quotation.as_str().map(Into::into))
                        .collect::<Option<_>>()
                        .map(Self::Quotations)
                }),
            other => Some(Self::Numbers(vec![whole(&other)?])),
        }
    }
}

/// Numbers, or lists of them, as Python, NumPy or a person writes them: `3,4`, `[(0, 4)]` or `[array([0, 4]) array([9, 12])]`.
fn printed_numbers(cell: &str) -> Option<Value> {
    let cell = cell.replace("array", "").replace("dtype=int32", "").replace("dtype=object", "");
    let cell = cell.trim();
    if !cell.bytes().all(|byte| b"0123456789.,; \t\r\n[](){}".contains(&byte)) {
        return None;
    }
    let numbers = |group: &str| {
        let numbers = group.split([',', ';', ' ', '\t', '\r', '\n']).filter(|number| !number.is_empty());
        numbers.map(|digits| number(&digits.into()).map(Value::from)).collect::<Option<Vec<_>>>()
    };
    let mut groups = cell.split(['[', ']', '(', ')', '{', '}']).map(numbers).collect::<Option<Vec<_>>>()?;
    groups.retain(|group| !group.is_empty());
    let opening = cell.chars().take_while(|c| !c.is_ascii_digit()).filter(|c| "[({".contains(*c)).count();
    match (groups.len(), opening) {
        (0, _) => ["[]", "{}", "()"].contains(&cell).then(|| Value::Array(Vec::new())),
        (1, 0 | 1) if !cell.starts_with('(') => groups.pop().map(Value::Array),
        _ => Some(groups.into()),
    }
}

/// The spans that a column holds as offsets, which is all that r2a writes.
pub fn offsets_in(fields: &mut Fields, key: &str) -> Result<Option<Vec<Quoted>>> {
    match fields
        .take(key)?
        .filter(|value| value.as_str().is_none_or(|cell| !cell.trim().is_empty()))
        .map(Evidence::of)
    {
        Some(Some(Evidence::Spans(found, _))) => Ok(Some(found)),
        Some(_) => bail!(wanted(key)),
        None => Ok(None),
    }
}

fn wanted(key: &str) -> String {
    format!(
        "\"{key}\" must be a list of [start, end] pairs of whole numbers, such as [[0, 4], [9, 12]], or quotations from the text"
    )
}

/// Whether the row says, as a sheet's does, that a classifier gave the evidence in this column.
fn is_predicted(fields: &Fields, key: &str) -> bool {
    let key = key.to_lowercase();
    let source = key.strip_suffix("evidence").and_then(|start| fields.get(&format!("{start}source")));
    source
        .and_then(Value::as_str)
        .is_some_and(|source| crate::fold(source) == crate::AnswerSource::Model.to_string())
}

/// The highlights in a column, unless it is empty.
pub fn read(
    fields: &mut Fields,
    key: &str,
    text: &Text,
    place: &Place,
    source: &Source,
) -> Result<(Option<Vec<Span>>, SpanNames)> {
    let is_given = |value: &Value| match value {
        Value::Array(_) | Value::Object(_) => true,
        _ => shown(value).is_some_and(|cell| !source.options.is_missing(&cell)),
    };
    let Some(value) = fields.take(key)?.filter(is_given) else { return Ok((None, Vec::new())) };
    if is_predicted(fields, key) {
        source.warnings.add(place, "a classifier's evidence is not read as highlights");
        return Ok((None, Vec::new()));
    }
    text::validate(&text.text, &[])?;
    if let Some(cell) = value.as_str() {
        let starred = quotations::starred(cell, text);
        let mut seen = source.seen.borrow_mut();
        seen.has_stars |= starred.is_some();
        if starred.is_some() || seen.has_stars && cell.split_whitespace().eq(text.text.split_whitespace()) {
            return Ok((Some(starred.unwrap_or_default()), Vec::new()));
        }
    }
    // Among quotations, "100" is one too.
    let is_quotation = |cell: &&str| source.seen.borrow().has_quotations && text.text.contains(cell.trim());
    let evidence = match value.as_str().filter(is_quotation) {
        Some(quotation) => Evidence::Quotations(vec![quotation.into()]),
        None => Evidence::of(value).with_context(|| wanted(key))?,
    };
    let spans = match evidence {
        Evidence::Spans(found, names) => {
            return Ok((Some(source.spans(&text.text, &found, Unit::CodePoints)?), names));
        }
        Evidence::Numbers(numbers) => match source.options.rationales_as {
            Some(indices) => indices.spans(&numbers, text)?,
            None => {
                let marked =
                    fields.values.iter().find_map(|(_, cell)| quotations::starred(cell.as_str()?, text));
                source.seen.borrow_mut().indices.add(&numbers, text, marked);
                bail!(FormatError::UnknownIndices)
            }
        },
        Evidence::Quotations(all) => match quotations::spans(&all, text) {
            Ok(spans) => {
                let mut seen = source.seen.borrow_mut();
                seen.has_quotations = true;
                seen.indices = IndexClues::default();
                spans
            }
            Err(fault)
                if fault.is::<FormatError>()
                    && (source.options.ignore_quotes || source.options.expects_loose_quotations) =>
            {
                source.warnings.add(
                    place,
                    "a quotation has no one place in its text, so the row's highlights are left out",
                );
                return Ok((None, Vec::new()));
            }
            Err(fault) => return Err(fault),
        },
    };
    Ok((Some(spans), Vec::new()))
}
