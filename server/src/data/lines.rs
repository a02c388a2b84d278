//! The lines of a text file, each with its place for messages.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use flate2::read::MultiGzDecoder;

/// Room for the longest text allowed with every character escaped.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// A file and a line in it.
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

/// The lines that are not blank, without their endings. A name ending in `.gz` is decompressed.
pub fn open(path: &Path) -> Result<impl Iterator<Item = Result<(Place, String)>> + use<>> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let input: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(read(BufReader::new(input), path.into()))
}

pub fn read(mut input: impl BufRead, file: Arc<Path>) -> impl Iterator<Item = Result<(Place, String)>> {
    let mut place = Place { file, line: 0 };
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
        let line = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        ensure!(
            !line.contains('\r'),
            "a carriage return alone ends a line; save the file with LF or CRLF endings"
        );
        if !line.trim().is_empty() {
            return Ok(Some((place.clone(), line.to_owned())));
        }
    };
    std::iter::from_fn(move || next(&mut place).with_context(|| place.clone()).transpose())
}

/// The file's name in lower case, without any `.gz`.
pub fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).into()
}
