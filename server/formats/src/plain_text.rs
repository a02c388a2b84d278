//! A text on each line.

use std::path::Path;

use anyhow::{Result, bail};

use super::definition::{Definition, Reader, Signature, Writer};
use super::source::{Input, Rows, Source, each};
use super::{FormatError, Row, Unit, lines, sink, table};

pub const TEXT: Definition = Definition {
    endings: &["txt"],
    download_ending: "txt",
    import_title: Some("A text on each line"),
    export_title: None,
    unit: Unit::CodePoints,
    writes_other_units: true,
    loses_rulings: false,
    reader: Reader::Stream(read),
    writer: Writer::Stream(|out, _| {
        Ok(sink::lines(out, |rows| vec![rows[0].text.replace(['\r', '\n'], " ")]))
    }),
    sheet: None,
    signature: Signature::None,
};

fn read(mut input: Input, name: &Path, source: &Source) -> Result<Rows> {
    let start = String::from_utf8_lossy(input.fill_buf()?);
    let first = start.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let looks_like = match first.trim_start().get(..2) {
        Some("{\"" | "[{") => Some("jsonl"),
        _ if table::is_header(first, &source.options) => Some("csv"),
        _ => None,
    };
    if let (Some(looks_like), None) = (looks_like, source.options.from) {
        bail!(FormatError::NotPlainText { file: name.into(), looks_like });
    }
    Ok(each(lines::read(input, name.into()), |text, place| Ok(vec![Row::new(place, text)])))
}
