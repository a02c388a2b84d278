//! CSV and TSV.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv::{ByteRecord, QuoteStyle};
use r2a_files::cannot_read;

use super::{Records, TITLE_ROWS, Table, has_column};
use crate::definition::{Definition, Reader, Signature, Writer};
use crate::lines::{self, MAX_LINE_BYTES, NOT_UTF8};
use crate::sheet::grid::{Contents, cell_of};
use crate::sink::Sink;
use crate::source::Input;
use crate::{Cell, Cells, Place, ReadOptions, Row, Unit, own};

pub const CSV: Definition = Definition {
    endings: &["csv"],
    download_ending: "csv",
    import_title: Some("CSV or TSV"),
    export_title: Some("CSV"),
    unit: Unit::CodePoints,
    writes_other_units: true,
    loses_rulings: false,
    reader: Reader::Table(Table { records: read, is_delimited: true, title_rows: TITLE_ROWS }),
    writer: Writer::Stream(|out, unit| Ok(Box::new(DelimitedWriter::new(out, b',', unit)?))),
    sheet: Some(|contents, out| write_sheet(contents, out, b',')),
    signature: Signature::OwnKeys,
};

pub const TSV: Definition = Definition {
    endings: &["tsv", "tab"],
    download_ending: "tsv",
    import_title: None,
    export_title: None,
    writer: Writer::Stream(|out, unit| Ok(Box::new(DelimitedWriter::new(out, b'\t', unit)?))),
    sheet: Some(|contents, out| write_sheet(contents, out, b'\t')),
    ..CSV
};

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// Stands in for the separator of a table with one column. UTF-8 has no such byte.
const NO_SEPARATOR: u8 = 0xff;
/// Without it, Excel does not read a file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

fn read(mut input: Input, name: &Path, options: &ReadOptions) -> Result<Records> {
    let mut start = Vec::new();
    input.by_ref().take(1 << 16).read_to_end(&mut start).with_context(|| cannot_read(name))?;
    let separator = separator(&start, options.text_column());
    let mut reader = reader(Recorder { input: Cursor::new(start).chain(input), seen: Vec::new() }, separator);
    let mut record = ByteRecord::new();
    let mut place = Place::line(name.into(), 1);
    let mut position = 0;
    let records = lines::until_fault(move || {
        let outcome = reader.read_byte_record(&mut record);
        let length = (reader.position().byte() - position) as usize;
        position += length as u64;
        let raw: Vec<u8> = reader.get_mut().seen.drain(..length).collect();
        let (blank, raw) = raw.split_at(raw.iter().take_while(|byte| b"\r\n".contains(byte)).count());
        let breaks = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
        place.number += breaks(blank);
        let at = place.clone();
        place.number += breaks(raw);
        let found = outcome.with_context(|| at.clone())?;
        Ok(found.then(|| Ok((at.clone(), cells(&record, raw).context(at)?))))
    });
    Ok(Box::new(records.map(Result::flatten)))
}

fn reader<R: Read>(input: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(input)
}

/// The separator that shows the header soonest. Without a header, the one that makes the most columns.
fn separator(start: &[u8], text_column: &str) -> u8 {
    let rank = |separator: u8| {
        let rows = reader(start, separator).into_byte_records().map_while(Result::ok).take(3 * TITLE_ROWS);
        let lossy = |row: ByteRecord| {
            row.iter().map(|cell| Cell::Text(String::from_utf8_lossy(cell).into())).enumerate().collect()
        };
        let rows: Vec<Cells> = rows.map(lossy).collect();
        let header = rows.iter().position(|cells| has_column(cells, text_column));
        let width = match header {
            Some(header) => rows[header].len(),
            None => rows.iter().map(Vec::len).find(|&width| width > 1).unwrap_or(1),
        };
        (std::cmp::Reverse(header.unwrap_or(usize::MAX)), width)
    };
    // Of equals the last wins.
    SEPARATORS.into_iter().rev().chain([NO_SEPARATOR]).max_by_key(|&each| rank(each)).expect("there are some")
}

/// The parser drops a stray quotation mark, or reads on to the next one, without a word.
/// So each cell must be found again in the bytes that it came from.
fn cells(record: &ByteRecord, mut raw: &[u8]) -> Result<Cells> {
    ensure!(str::from_utf8(raw).is_ok(), NOT_UTF8);
    let mut cells = Cells::new();
    for (column, cell) in record.iter().enumerate() {
        let cell = str::from_utf8(cell)?;
        let written: Cow<str> = if raw.starts_with(b"\"") {
            format!("\"{}\"", cell.replace('"', "\"\"")).into()
        } else {
            cell.into()
        };
        let rest = raw.strip_prefix(written.as_bytes()).context(
            "a quotation mark opens a cell and does not close it at the cell's end; \
             put the whole cell in quotes, and double those inside it",
        )?;
        raw = rest.get(1..).unwrap_or_default();
        if !cell.is_empty() {
            cells.push((column, Cell::Text(cell.into())));
        }
    }
    Ok(cells)
}

/// Keeps the bytes of the row that is being read.
struct Recorder<R> {
    input: R,
    seen: Vec<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.seen.len() > MAX_LINE_BYTES {
            return Err(io::Error::other(
                "the row is longer than the limit of 16 MiB; is a quote left open?",
            ));
        }
        let length = self.input.read(buffer)?;
        self.seen.extend(&buffer[..length]);
        Ok(length)
    }
}

/// Whether a spreadsheet would run the cell as a formula.
fn is_formula(cell: &str) -> bool {
    let has_sign = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    has_sign && !cell.parse::<f64>().is_ok_and(f64::is_finite) || cell.starts_with(['\t', '\r'])
}

/// Whether the cell is a formula, or [`unguard`] would change it.
fn needs_guard(cell: &str) -> bool {
    is_formula(cell) || cell.starts_with('\'')
}

/// Takes off the apostrophe that kept a cell from being a formula. A spreadsheet may already have.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

fn guard(cell: String) -> String {
    if needs_guard(&cell) { format!("'{cell}") } else { cell }
}

/// It quotes every text, so that a spreadsheet that expects another separator cannot start a cell inside one.
fn writer<W: Write>(out: W, separator: u8) -> csv::Writer<W> {
    csv::WriterBuilder::new().delimiter(separator).quote_style(QuoteStyle::NonNumeric).from_writer(out)
}

fn shown(cell: Option<Cell>) -> String {
    cell.map(Cell::into_text).unwrap_or_default()
}

/// Nothing unguards a sheet, so only a formula is changed.
fn write_sheet(contents: Contents, out: &mut (dyn Write + Send), separator: u8) -> Result<()> {
    // As `writer` does, but for an empty cell: with quotes, Polars reads a column of numbers as text.
    let field = |cell: String| match if is_formula(&cell) { guard(cell) } else { cell } {
        plain if plain.is_empty() || plain.parse::<f64>().is_ok() => plain,
        text => format!("\"{}\"", text.replace('"', "\"\"")),
    };
    let separator = char::from(separator).to_string();
    writeln!(
        out,
        "{BYTE_ORDER_MARK}{}",
        contents.names.into_iter().map(field).collect::<Vec<_>>().join(&separator)
    )?;
    for row in contents.rows {
        writeln!(out, "{}", row?.into_iter().map(shown).map(field).collect::<Vec<_>>().join(&separator))?;
    }
    Ok(())
}

struct DelimitedWriter<W: Write> {
    writer: csv::Writer<W>,
    unit: Unit,
}

impl<W: Write> DelimitedWriter<W> {
    fn new(mut out: W, separator: u8, unit: Unit) -> Result<Self> {
        writeln!(out, "{BYTE_ORDER_MARK}{}", own::KEYS.join(&char::from(separator).to_string()))?;
        Ok(Self { writer: writer(out, separator), unit })
    }
}

impl<W: Write> Sink for DelimitedWriter<W> {
    fn item(&mut self, rows: &[Row]) -> Result<()> {
        for row in rows {
            let cells = own::values(row, self.unit).map(|value| shown(cell_of(value)));
            self.writer.write_record(cells.map(guard))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}
