//! Opens a file of rows in any format: the one that is named, or else the one that its name and keys show.

use std::io::{BufRead, Read};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use r2a_shared::text::{self, Span};
use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;

use super::fields::Fields;
use super::offsets::{OffsetMap, quotes};
use super::tools::{doccano, eraser, label_studio, prodigy};
use super::{Format, Needs, Place, Row, Rulings, Unit, Warnings, bao, json, lei, lines, own, table, zaidan};

/// How to read a file. A column's name may be in any letter case, and an empty one means "none".
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(default)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ReadOptions {
    /// The file's format [default: known by its name and keys]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "FORMAT", ignore_case = true))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub from: Option<Format>,
    /// The column or key that holds the text [default: text]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub text_column: Option<String>,
    /// The column or key that holds the id, or '' for none [default: id]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub id_column: Option<String>,
    /// Likewise [default: label]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub label_column: Option<String>,
    /// Likewise [default: rationales]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub rationales_column: Option<String>,
    /// Likewise [default: annotator]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub annotator_column: Option<String>,
    /// The workbook's sheet [default: the only one with a text column]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// What the file's offsets count [default: utf16 for doccano, else code-points]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "UNIT"))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub offsets: Option<Unit>,
    /// Trust a span's offsets even where the file quotes other words for it
    #[cfg_attr(feature = "clap", arg(long))]
    pub ignore_quotes: bool,
}

/// A bad row does not end the rows, unless the next one cannot be found.
pub type Rows = Box<dyn Iterator<Item = Result<Row>>>;

/// What a format's parser is given besides the row.
pub struct Source {
    pub options: ReadOptions,
    pub needs: Needs,
    pub warnings: Warnings,
}

/// A span as a file has it, with the words that the file says it covers.
pub type Quoted = ([usize; 2], Option<String>);

/// The rows to learn from or to score on, with their labels and highlights: all that the rulings allow.
pub fn read_rows(path: &Path, warnings: &Warnings) -> Result<Vec<Row>> {
    let (rows, note) = Rulings::apply(stream_rows(path, Needs::Labels, warnings)?.collect::<Result<_>>()?);
    ensure!(!rows.is_empty(), "{} has only the answers of excluded workers", path.display());
    if let Some(note) = note {
        warnings.add_line(format!("{}: {note}", path.display()));
    }
    Ok(rows)
}

/// The rows one at a time, of which there must be some. A row without an id gets its number.
pub fn stream_rows(path: &Path, needs: Needs, warnings: &Warnings) -> Result<Rows> {
    Ok(Box::new(numbered(ReadOptions::default().open(path, needs, warnings)?)))
}

fn numbered(rows: Rows) -> impl Iterator<Item = Result<Row>> {
    rows.zip(1..).map(|(row, number): (_, usize)| {
        row.map(|row| if row.id.is_null() { Row { id: number.to_string().into(), ..row } } else { row })
    })
}

impl ReadOptions {
    pub fn open(&self, path: &Path, needs: Needs, warnings: &Warnings) -> Result<Rows> {
        let source = self.source(needs, warnings);
        if self.from == Some(Format::Eraser) || self.from.is_none() && eraser::holds(path) {
            return checked(eraser::read(path, source)?, path, "");
        }
        if path.is_dir() {
            ensure!(zaidan::is_corpus(path), "{} is a folder, and a file is needed here", path.display());
            return Ok(Box::new(zaidan::read(path, 0..=9)?.into_iter().map(Ok)));
        }
        self.read(lines::open_file(path)?, path, needs, warnings)
    }

    /// Reads contents that are known by `name`.
    pub fn read(
        &self,
        file: impl Read + 'static,
        name: &Path,
        needs: Needs,
        warnings: &Warnings,
    ) -> Result<Rows> {
        let (source, input) = (self.source(needs, warnings), lines::contents(file, name)?);
        let unnamed = self.from.is_none();
        if let Some(file) = bao::File::named(name).filter(|_| unnamed) {
            let (hint, mut any) = (file.hint(), false);
            let rows = each(lines::read(input, name.into()), move |line, place| {
                let row = file.parse(&line, place, needs, any)?;
                any |= row.is_some();
                Ok(row.into_iter().collect())
            });
            return checked(rows, name, &hint);
        }
        if let Some(file) = lei::File::named(name).filter(|_| unnamed) {
            let parse = move |line: String, place: &Place| Ok(vec![file.parse(&line, place)?]);
            return checked(each(lines::read(input, name.into()), parse), name, "");
        }
        let rows = match self.from.or(Format::of(name)) {
            Some(format @ (Format::Csv | Format::Tsv | Format::Xlsx)) => {
                let rows = table::read(input, name, format, self)?;
                each(rows, move |fields, place| Ok(vec![own::parse(fields, place, &source)?]))
            }
            Some(Format::Text) => plain_text(input, name, self)?,
            Some(Format::Eraser) => bail!("ERASER data is a folder: `r2a convert` makes one file of it"),
            Some(Format::LabelStudioConfig) => bail!("a Label Studio config holds no rows"),
            _ => each(json::read(input, name.into())?, move |value, place| source.parse_json(value, place)),
        };
        checked(rows, name, "")
    }

    pub fn text_column(&self) -> &str {
        self.text_column.as_deref().unwrap_or("text")
    }

    pub fn id_column(&self) -> &str {
        self.id_column.as_deref().unwrap_or("id")
    }

    pub fn annotator_column(&self) -> &str {
        self.annotator_column.as_deref().unwrap_or("annotator")
    }

    /// The columns that the user has named, and that must therefore be there.
    pub fn named_columns(&self) -> impl Iterator<Item = &str> {
        [&self.id_column, &self.label_column, &self.rationales_column, &self.annotator_column]
            .into_iter()
            .filter_map(|name| name.as_deref().filter(|name| !name.is_empty()))
    }

    fn source(&self, needs: Needs, warnings: &Warnings) -> Rc<Source> {
        Rc::new(Source { options: self.clone(), needs, warnings: warnings.clone() })
    }
}

impl Source {
    fn parse_json(&self, value: Value, place: &Place) -> Result<Vec<Row>> {
        let fields = match value {
            Value::String(text) => return Ok(vec![Row::new(place, text)]),
            value => Fields::of(value)?,
        };
        let format = self.options.from.unwrap_or_else(|| match &fields {
            fields if own::wrote(fields, &self.options) => Format::Jsonl,
            fields if label_studio::wrote(fields) => Format::LabelStudio,
            fields if prodigy::wrote(fields) => Format::Prodigy,
            fields if doccano::wrote(fields) => Format::Doccano,
            _ => Format::Jsonl,
        });
        match format {
            Format::LabelStudio => label_studio::parse(fields, place, self),
            Format::Prodigy => Ok(prodigy::parse(fields, place, self)?.into_iter().collect()),
            Format::Doccano => Ok(vec![doccano::parse(fields, place, self)?]),
            _ => Ok(vec![own::parse(fields, place, self)?]),
        }
    }

    /// The spans in code points. They count `unit` unless the user says otherwise.
    pub fn spans(&self, text: &str, found: &[Quoted], unit: Unit) -> Result<Vec<Span>> {
        text::validate(text, &[])?;
        // Each span is quoted in full, so overlapping ones could fill memory from one line.
        let lengths = found.iter().map(|([start, end], _)| text.len().min(*end).saturating_sub(*start));
        ensure!(
            lengths.sum::<usize>() <= lines::MAX_LINE_BYTES,
            "the spans overlap so much that together they cover more than the limit of 16 MiB"
        );
        let read = |unit| -> Result<Vec<Span>> {
            let offset_map = OffsetMap::new(text, unit);
            let spans =
                found.iter().map(|(offsets, _)| offset_map.read(*offsets)).collect::<Result<Vec<_>>>()?;
            if found.iter().any(|(_, quote)| quote.is_some()) && !self.options.ignore_quotes {
                for (([start, end], quote), covered) in found.iter().zip(quotes(text, &spans)) {
                    let Some(quote) = quote.as_deref().filter(|quote| !same_words(quote, covered)) else {
                        continue;
                    };
                    bail!(
                        "the span [{start}, {end}] covers {covered:.80?}, and the file quotes {quote:.80?}"
                    );
                }
            }
            Ok(spans)
        };
        read(self.options.offsets.unwrap_or(unit)).map_err(|fault| {
            if self.options.ignore_quotes || found.iter().all(|(_, quote)| quote.is_none()) {
                return fault;
            }
            match Unit::VARIANTS.iter().find(|&&other| read(other).is_ok()) {
                Some(other) => anyhow::anyhow!("{fault}; the quotes agree with --offsets {other}"),
                None => anyhow::anyhow!("{fault}; --ignore-quotes trusts the offsets"),
            }
        })
    }
}

/// Label Studio writes a line break in a quote as a backslash and an n.
fn same_words(quote: &str, covered: &str) -> bool {
    let [quote, covered] = [quote, covered].map(|text| text.replace("\\n", " "));
    quote.split_whitespace().eq(covered.split_whitespace())
}

fn plain_text(mut input: impl BufRead + 'static, name: &Path, options: &ReadOptions) -> Result<Rows> {
    let start = String::from_utf8_lossy(input.fill_buf()?);
    let first = start.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let kind = match first.trim_start().get(..2) {
        Some("{\"" | "[{") => Some("jsonl"),
        _ if table::is_header(first, options) => Some("csv"),
        _ => None,
    };
    if let (Some(kind), None) = (kind, options.from) {
        bail!(
            "{} is named as plain text, but starts like a table or JSON; rename it, or give --from {kind} or --from text",
            name.display()
        );
    }
    Ok(each(lines::read(input, name.into()), |text, place| Ok(vec![Row::new(place, text)])))
}

/// The rows that `parse` makes of each record.
pub fn each<T>(
    records: impl Iterator<Item = Result<(Place, T)>> + 'static,
    mut parse: impl FnMut(T, &Place) -> Result<Vec<Row>> + 'static,
) -> Rows {
    Box::new(records.flat_map(move |record| {
        match record.and_then(|(place, record)| parse(record, &place).context(place)) {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(fault) => vec![Err(fault)],
        }
    }))
}

fn checked(rows: Rows, name: &Path, hint: &str) -> Result<Rows> {
    let check = |row: Row| {
        let spans = row.rationales.as_deref().unwrap_or_default();
        text::validate(&row.text, spans).with_context(|| row.place.clone())?;
        Ok(row)
    };
    let mut rows = rows.map(move |row| row.and_then(check)).peekable();
    ensure!(rows.peek().is_some(), "{} has no rows{hint}", name.display());
    Ok(Box::new(rows))
}

/// The rows of a file of this name and contents.
#[cfg(test)]
pub fn parse_file(name: &str, bytes: &[u8], needs: Needs) -> Result<Vec<Row>> {
    let file = std::io::Cursor::new(bytes.to_vec());
    numbered(ReadOptions::default().read(file, Path::new(name), needs, &Warnings::default())?).collect()
}
