//! A row of data, and reading rows in whichever layout a file's name stands for.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use r2a_shared::text::{self, Span, Tokenizer, Tokens};
use serde::Serialize;
use serde_json::Value;

use super::{Label, Place, bao, jsonl, lei, lines, zaidan};

/// It serialises as what learning reads of it, for fingerprints.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    #[serde(skip)]
    pub place: Place,
    /// As given, or else the row's number, from 1.
    #[serde(skip)]
    pub id: Value,
    pub text: String,
    pub label: Option<Label>,
    /// `None` if nobody has annotated the row; empty if somebody marked nothing.
    pub rationales: Option<Vec<Span>>,
    pub annotator: Option<String>,
    /// Where the file gives it: a weight for each of the file's own tokens, in order.
    pub oracle_attention: Option<Vec<(Span, f32)>>,
}

/// How much of a row a command uses. The rest is not checked, and comes back as `None`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Text,
    Highlights,
    Labels,
}

impl Row {
    pub fn new(place: &Place, text: String) -> Self {
        Self {
            place: place.clone(),
            id: Value::Null,
            text,
            label: None,
            rationales: None,
            annotator: None,
            oracle_attention: None,
        }
    }

    pub fn tokenize(&self, tokenizer: &Tokenizer) -> Result<Tokens> {
        tokenizer.tokenize(&self.text).with_context(|| self.place.clone())
    }

    pub fn required_label(&self) -> Result<&Label> {
        self.label
            .as_ref()
            .with_context(|| format!("{}: the row has no \"label\", or an empty one", self.place))
    }

    /// The same for two copies of a text that differ in letter case or spacing.
    pub fn text_key(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }
}

/// Every row, with its label and highlights.
pub fn read_rows(path: &Path) -> Result<Vec<Row>> {
    stream_rows(path, Needs::Labels)?.collect()
}

/// The rows one at a time, of which there must be some.
pub fn stream_rows(path: &Path, needs: Needs) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
    if path.is_dir() {
        ensure!(zaidan::is_corpus(path), "{} is a folder, and a file is needed here", path.display());
        return Ok(Box::new(zaidan::read(path, 0..=9)?.into_iter().map(Ok)));
    }
    Ok(Box::new(parse_lines(path, lines::open(path)?, needs)?))
}

fn parse_lines<I: Iterator<Item = Result<(Place, String)>>>(
    path: &Path,
    lines: I,
    needs: Needs,
) -> Result<impl Iterator<Item = Result<Row>> + use<I>> {
    let (bao, lei) = (bao::File::named(path), lei::File::named(path));
    let hint = bao.as_ref().map(bao::File::hint).unwrap_or_default();
    let mut count = 0;
    let mut parse = move |place: &Place, line: &str| -> Result<_> {
        let row = match (&bao, &lei) {
            (Some(file), _) => file.parse(line, place, needs, count > 0)?,
            (_, Some(file)) => Some(file.parse(line, place)?),
            _ => Some(jsonl::parse(line, place, needs)?),
        };
        let Some(mut row) = row else { return Ok(None) };
        text::validate(&row.text, row.rationales.as_deref().unwrap_or_default())?;
        count += 1;
        if row.id.is_null() {
            row.id = count.to_string().into();
        }
        Ok(Some(row))
    };
    let rows = lines.filter_map(move |line| {
        line.and_then(|(place, line)| parse(&place, &line).context(place)).transpose()
    });
    let mut rows = rows.peekable();
    ensure!(rows.peek().is_some(), "{} has no rows{hint}", path.display());
    Ok(rows)
}

/// A warning, if any of the `scored` rows has the text of one that is `trained` on.
pub fn shared_rows(trained: &[Row], scored: &[Row]) -> Option<String> {
    let texts: HashSet<_> = trained.iter().map(Row::text_key).collect();
    let shared: Vec<_> = scored.iter().filter(|row| texts.contains(&row.text_key())).collect();
    let first = &shared.first()?.place;
    Some(format!(
        "{} of {} rows have a text that is also in {}, which flatters the scores; the first is {first}",
        shared.len(),
        scored.len(),
        trained[0].place.file.display()
    ))
}

/// The rows of a file of this name and contents.
#[cfg(test)]
pub fn parse_file(name: &str, bytes: &[u8], needs: Needs) -> Result<Vec<Row>> {
    let path = Path::new(name);
    parse_lines(path, lines::read(bytes, path.into()), needs)?.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_are_found_whatever_their_case_and_spacing() {
        let file = |name, texts: &[&str]| {
            let lines: String = texts.iter().map(|text| format!("{{\"text\": \"{text}\"}}\n")).collect();
            parse_file(name, lines.as_bytes(), Needs::Text).unwrap()
        };
        let train = file("train", &["Nice room", "Rude staff"]);
        assert_eq!(shared_rows(&train, &file("test", &["Nice rooms"])), None);
        let warning = shared_rows(&train, &file("test", &["New", " rude  STAFF"])).unwrap();
        assert!(warning.starts_with("1 of 2 rows") && warning.ends_with("test, line 2"), "{warning}");
    }
}
