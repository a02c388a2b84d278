//! Tables: CSV, TSV, xlsx and Parquet. The header is the first row that names the text's column.

pub mod delimited;
pub mod parquet;
pub mod workbook;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::fields::{Fields, same_name};
use super::own::FORMAT_KEY;
use super::record::{Heading, Record, Role};
use super::source::Input;
use super::{Cell, Cells, FormatError, Place, ReadOptions};

/// How many rows may stand above the header of a table that a person has laid out.
const TITLE_ROWS: usize = 20;

type Records = Box<dyn Iterator<Item = Result<(Place, Cells)>>>;

/// One way of storing a table.
pub struct Table {
    records: fn(Input, &Path, &ReadOptions) -> Result<Records>,
    /// Whether a separator divides the cells. Then a stray one makes too many, and an export guards against formulas.
    is_delimited: bool,
    title_rows: usize,
}

/// A row's values by name and, if the options keep them, its cells.
type Values = (Fields, Option<Record>);

pub fn read(
    input: Input,
    name: &Path,
    table: &Table,
    options: &ReadOptions,
) -> Result<impl Iterator<Item = Result<(Place, Values)>> + use<>> {
    let mut records = records(input, name, table, options)?;
    let named = checked(likeliest_header(&mut records, table, options)?, options)
        .with_context(|| name.display().to_string())?;
    let named: Vec<_> = named.into_iter().map(|(column, name)| (column, name.into_text())).collect();
    let is_delimited = table.is_delimited;
    let is_guarded = is_delimited && named.iter().any(|(_, name)| name == FORMAT_KEY);
    // As in "id, text": there the space belongs to the separator.
    let is_padded = named.len() > 1 && named[1..].iter().all(|(_, name)| name.starts_with(' '));
    let width = named.last().map_or(0, |(column, _)| column + 1);
    let mut names = vec![String::new(); width];
    for (column, name) in &named {
        names[*column] = name.strip_prefix(' ').filter(|_| is_padded).unwrap_or(name).into();
    }
    let mut header = options.header(names, &[]);
    let wants_nulls = options.named_columns().count() > 0;
    let keeps_cells = options.keeps_cells;
    Ok(records.map(move |record| {
        let (place, mut cells) = record?;
        ensure!(
            !is_delimited || cells.iter().all(|(column, cell)| *column < width || cell.is_blank()),
            "{place}: the row has more cells than the header's {width}; a text that holds the separator needs quotes"
        );
        cells.retain(|(column, cell)| *column < width || !cell.is_blank());
        for (column, cell) in &mut cells {
            match cell {
                Cell::Text(text) if is_guarded => *text = delimited::unguard(text).into(),
                Cell::Text(text) if is_padded && *column > 0 && text.starts_with(' ') => drop(text.remove(0)),
                _ => {}
            }
        }
        widen(&mut header, cells.last().map_or(0, |(column, _)| column + 1));
        let record = keeps_cells.then(|| Record { header: header.clone(), cells: cells.clone() });
        let mut cells = cells.into_iter().filter(|(_, cell)| !matches!(cell, Cell::Error(_))).peekable();
        let field = |(column, name): &(usize, String)| {
            while cells.next_if(|cell| cell.0 < *column).is_some() {}
            let value = match cells.next_if(|cell| cell.0 == *column) {
                Some((_, cell)) => cell.into_text().into(),
                None if header[*column].role == Role::Text => "".into(),
                None if wants_nulls => Value::Null,
                None => return None,
            };
            Some((name.clone(), value))
        };
        Ok((place, (Fields(named.iter().filter_map(field).collect()), record)))
    }))
}

/// A workbook may have cells to the right of its header.
fn widen(header: &mut Arc<[Heading]>, width: usize) {
    if header.len() < width {
        let mut wider = header.to_vec();
        wider.resize(width, Heading { name: String::new(), role: Role::Other });
        *header = wider.into();
    }
}

/// Whether a line of plain text is more likely a table's header.
pub fn is_header(line: &str, options: &ReadOptions) -> bool {
    let cells: Vec<_> = line.split(delimited::SEPARATORS.map(char::from)).collect();
    let is_text = |cell: &&str| same_name(cell.trim_matches('"'), options.text_column());
    cells.iter().any(is_text)
}

fn has_column(cells: &Cells, name: &str) -> bool {
    cells.iter().any(|(_, cell)| same_name(&cell.to_string(), name))
}

/// The names of the columns, even if none is the text's.
pub fn headers(input: Input, name: &Path, table: &Table, options: &ReadOptions) -> Result<Vec<String>> {
    let header = likeliest_header(&mut records(input, name, table, options)?, table, options)?;
    Ok(header.into_iter().map(|(_, name)| name.to_string().trim().into()).collect())
}

/// The rows that are not blank.
fn records(input: Input, name: &Path, table: &Table, options: &ReadOptions) -> Result<Records> {
    let records = (table.records)(input, name, options)?;
    Ok(Box::new(
        records
            .filter(|record| !matches!(record, Ok((_, cells)) if cells.iter().all(|cell| cell.1.is_blank()))),
    ))
}

/// The first row with the text's column, or else the first of the widest.
fn likeliest_header(records: &mut Records, table: &Table, options: &ReadOptions) -> Result<Cells> {
    let mut widest = Cells::new();
    for record in records.take(table.title_rows + 1) {
        let (_, cells) = record?;
        if has_column(&cells, options.text_column()) {
            return Ok(cells);
        }
        if cells.len() > widest.len() {
            widest = cells;
        }
    }
    Ok(widest)
}

fn checked(header: Cells, options: &ReadOptions) -> Result<Cells> {
    ensure!(!header.is_empty(), "it has no rows");
    let mut wanted = [options.text_column()].into_iter().chain(options.named_columns());
    let Some(missing) = wanted.find(|name| !has_column(&header, name)) else { return Ok(header) };
    let seen: Vec<_> = header.iter().take(30).map(|(_, cell)| format!("{:.40}", cell.to_string())).collect();
    ensure!(
        missing != options.text_column(),
        FormatError::NoTextColumn { name: missing.into(), headers: seen }
    );
    bail!("there is no column \"{missing}\"; the headers seen are {seen:?}")
}

#[cfg(test)]
mod tests {
    use r2a_shared::text::Span;

    use crate::reading::parse_file;
    use crate::{Label, Needs};

    fn fault(bytes: &[u8]) -> String {
        format!("{:#}", parse_file("f.csv", bytes, Needs::Labels).unwrap_err())
    }

    #[test]
    fn case_15_a_table_is_the_same_however_it_was_saved() {
        for file in [
            "\u{feff}text;label\r\n\"dry; thin\";neg\r\n",
            "text,label\ndry; thin,neg",
            "label, text\nneg, dry; thin",
            "Our reviews, 2026\n\n Label \tTEXT\t\n\t\t\nneg\tdry; thin\t\n\n",
            "sep=|\rtext|label|note\rdry; thin|neg\r",
            "\"text\",\"label\"\n\"dry; thin\",\" neg \"\n",
        ] {
            let rows = parse_file("f.csv", file.as_bytes(), Needs::Labels).unwrap();
            let found: Vec<_> = rows.iter().map(|row| (&row.text[..], row.label.clone())).collect();
            assert_eq!(found, [("dry; thin", Some(Label::Text("neg".into())))], "{file:?}");
        }
        assert!(fault(b"review;stars\nok;4\n").contains(r#"the headers seen are ["review", "stars"]"#));
    }

    #[test]
    fn a_single_column_has_no_separator() {
        let rows = parse_file("f.csv", b"text\ndry, thin; flat\n\"a \"\"b\"\"\"\n", Needs::Text).unwrap();
        assert_eq!([&rows[0].text, &rows[1].text], ["dry, thin; flat", "a \"b\""]);
    }

    #[test]
    fn a_cell_holds_spans_as_json_or_as_python_prints_them() {
        let file = b"text;rationales\n\"a\r\nb\";[(3, 4)]\nc;[]\nd;\n";
        let rows = parse_file("f.csv", file, Needs::Labels).unwrap();
        let found: Vec<_> = rows.into_iter().map(|row| (row.place.number, row.rationales)).collect();
        assert_eq!(found, [(2, Some(vec![Span::new(3, 4)])), (4, Some(vec![])), (5, None)]);
    }

    #[test]
    fn case_16_and_other_rows_that_would_be_misread_are_named() {
        let cases: [(&[u8], &str); 5] = [
            (b"caf\xe9 cold,neg", "not UTF-8"),
            (b"dry, thin,neg", "more cells than the header's 2"),
            (b"\"Great\" place,pos", "quotation mark"),
            (b"\"never closed,pos\nnext,neg\n", "quotation mark"),
            (&[b'a'; 17 << 20], "limit of 16 MiB"),
        ];
        for (row, cause) in cases {
            let message = fault(&[b"text,label\r\n\r\nfine,pos\r\n", row].concat());
            assert!(message.starts_with("f.csv, line 4: ") && message.contains(cause), "{message}");
        }
    }
}
