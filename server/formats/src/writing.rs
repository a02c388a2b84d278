//! Writes rows in any format, as they come.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::table::{DelimitedWriter, WorkbookWriter};
use super::tools::{doccano, eraser, label_studio, prodigy};
use super::{Format, Row, Rulings, Unit, own};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct WriteOptions {
    /// The format to write [default: jsonl, or the one that --out's name stands for]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "FORMAT", ignore_case = true))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub to: Option<Format>,
    /// What the written offsets count [default: utf16 for doccano, else code-points]
    #[cfg_attr(feature = "clap", arg(long, value_enum, value_name = "UNIT"))]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub to_offsets: Option<Unit>,
}

/// One format's way of writing.
pub trait Sink {
    /// Writes the rows of one text, of which there is at least one.
    fn item(&mut self, rows: &[Row]) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// Gathers neighbouring rows of one text, which some formats write as one.
pub struct Writer<'a> {
    sink: Box<dyn Sink + 'a>,
    item: Vec<Row>,
    /// For a format that cannot carry them.
    rulings: Option<Rulings>,
    rows: usize,
}

pub struct Written {
    pub rows: usize,
    /// The rows whose rulings the format cannot carry.
    pub left_out: usize,
}

impl WriteOptions {
    pub fn format(self) -> Format {
        self.to.unwrap_or(Format::Jsonl)
    }

    pub fn to_stream<'a>(self, out: impl Write + 'a) -> Result<Writer<'a>> {
        let (format, unit) = (self.format(), self.unit()?);
        let sink: Box<dyn Sink> = match format {
            Format::Csv => Box::new(DelimitedWriter::new(out, b',', unit)?),
            Format::Tsv => Box::new(DelimitedWriter::new(out, b'\t', unit)?),
            Format::Xlsx => Box::new(WorkbookWriter::new(out, unit)?),
            Format::Eraser => {
                bail!("ERASER data is a folder of files, so it needs a command with --out FOLDER")
            }
            _ => Box::new(Entries { out, format, unit, written: 0, labels: BTreeSet::new() }),
        };
        Ok(Writer::new(sink, format))
    }

    pub fn to_eraser_folder(self, folder: &Path) -> Result<Writer<'static>> {
        self.unit()?;
        Ok(Writer::new(Box::new(eraser::EraserWriter::new(folder)?), Format::Eraser))
    }

    fn unit(self) -> Result<Unit> {
        let unit = self.to_offsets.unwrap_or(self.format().unit());
        let is_fixed = matches!(self.format(), Format::Prodigy | Format::Eraser);
        ensure!(
            !is_fixed || unit == Unit::CodePoints,
            "this format has one unit, so --to-offsets cannot apply"
        );
        Ok(unit)
    }
}

impl<'a> Writer<'a> {
    /// Keeps memory flat when one text is repeated without end.
    const MAX_ROWS: usize = 1_000;

    fn new(sink: Box<dyn Sink + 'a>, format: Format) -> Self {
        Self { sink, item: Vec::new(), rulings: format.loses_rulings().then(Rulings::default), rows: 0 }
    }

    pub fn write(&mut self, row: Row) -> Result<()> {
        if self.rulings.as_mut().is_some_and(|rulings| !rulings.keeps(&row)) {
            return Ok(());
        }
        let is_other = |first: &Row| first.id != row.id || first.text != row.text;
        if self.item.len() == Self::MAX_ROWS || self.item.first().is_some_and(is_other) {
            self.sink.item(&std::mem::take(&mut self.item))?;
        }
        self.item.push(row);
        self.rows += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Written> {
        let rulings = self.rulings.take().unwrap_or_default();
        let left_out = rulings.left_out();
        rulings.into_unsupported().try_for_each(|row| self.write(row))?;
        if !self.item.is_empty() {
            self.sink.item(&self.item)?;
        }
        self.sink.finish()?;
        Ok(Written { rows: self.rows, left_out })
    }
}

/// The formats that are a line for each entry, with or without a JSON list around them.
struct Entries<W> {
    out: W,
    format: Format,
    unit: Unit,
    written: usize,
    labels: BTreeSet<String>,
}

impl<W: Write> Entries<W> {
    fn is_list(&self) -> bool {
        matches!(self.format, Format::Json | Format::LabelStudio)
    }

    fn entry(&mut self, entry: String) -> Result<()> {
        self.written += 1;
        Ok(match (self.is_list(), self.written) {
            (true, 1) => write!(self.out, "[\n{entry}"),
            (true, _) => write!(self.out, ",\n{entry}"),
            (false, _) => writeln!(self.out, "{entry}"),
        }?)
    }
}

impl<W: Write> Sink for Entries<W> {
    fn item(&mut self, rows: &[Row]) -> Result<()> {
        let unit = self.unit;
        match self.format {
            Format::Text => self.entry(rows[0].text.replace(['\r', '\n'], " ")),
            Format::LabelStudio => self.entry(label_studio::to_json(rows, unit).to_string()),
            Format::LabelStudioConfig => {
                self.labels.extend(rows.iter().flat_map(|row| &row.label).map(ToString::to_string));
                Ok(())
            }
            format => rows.iter().try_for_each(|row| match format {
                Format::Doccano => self.entry(doccano::to_json(row, unit).to_string()),
                Format::Prodigy => self.entry(prodigy::to_json(row).to_string()),
                _ => self.entry(own::to_json(row, unit)),
            }),
        }
    }

    fn finish(&mut self) -> Result<()> {
        if self.is_list() {
            self.out.write_all(if self.written == 0 { b"[]\n" } else { b"\n]\n" })?;
        } else if self.format == Format::LabelStudioConfig {
            self.out.write_all(label_studio::config(&self.labels).as_bytes())?;
        }
        Ok(self.out.flush()?)
    }
}

/// Whether writing failed on a row that its format cannot hold, and not on the disk.
pub fn is_row_fault(cause: &anyhow::Error) -> bool {
    cause.is::<rust_xlsxwriter::XlsxError>()
}
