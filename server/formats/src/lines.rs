//! The lines of a text file, each with its place for messages.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use r2a_files::cannot_read;

/// Room for the longest text allowed with every character escaped.
pub const MAX_LINE_BYTES: usize = 16 << 20;
pub const NOT_UTF8: &str = "the line is not UTF-8; save the file as UTF-8 (in Excel, \"CSV UTF-8\" or .xlsx), or name it .gz if it is gzipped";

/// A file, and a line, row or entry in it.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<Path>,
    pub unit: &'static str,
    pub number: usize,
}

impl Place {
    pub fn line(file: Arc<Path>, number: usize) -> Self {
        Self { file, unit: "line", number }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file.display(), self.unit, self.number)
    }
}

pub fn is_gzipped(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The contents without a byte-order mark, decompressed if `name` ends in `.gz`. With UTF-16's mark, they become UTF-8.
pub fn contents(file: impl Read + 'static, name: &Path) -> Result<Box<dyn BufRead>> {
    let unpacked: Box<dyn Read> = match is_gzipped(name) {
        true => Box::new(Unpacking { decoder: MultiGzDecoder::new(file.take(u64::MAX)), unpacked: 0 }),
        false => Box::new(file),
    };
    let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked);
    let mut start = Vec::new();
    // Enough that the first look at the buffer sees what kind of file it is. A pipe may have only a line so far.
    let mut first = BufReader::new(input.by_ref().take(1 << 12));
    while start.trim_ascii().is_empty()
        && first.read_until(b'\n', &mut start).with_context(|| cannot_read(name))? > 0
    {}
    start.extend(first.buffer());
    Ok(Box::new(BufReader::new(Cursor::new(start).chain(input))))
}

/// Stops a small file that would take hours to read. Real text packs to a tenth or so.
struct Unpacking<R> {
    /// Its `Take` counts what has been read.
    decoder: MultiGzDecoder<Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > (32 << 20).max(200 * packed) {
            return Err(io::Error::other(
                "the file unpacks to more than the limit of 200 times its size; unpack it first",
            ));
        }
        self.decoder.read(buffer).inspect(|&length| self.unpacked += length as u64)
    }
}

pub fn open_file(path: &Path) -> Result<File> {
    File::open(path).with_context(|| cannot_read(path))
}

pub fn open(path: &Path) -> Result<impl Iterator<Item = Result<(Place, String)>> + use<>> {
    Ok(read(contents(open_file(path)?, path)?, path.into()))
}

/// The lines that are not blank, without their endings.
pub fn read(mut input: impl BufRead, file: Arc<Path>) -> impl Iterator<Item = Result<(Place, String)>> {
    let mut place = Place::line(file, 0);
    let raw = until_fault(move || {
        place.number += 1;
        let mut bytes = Vec::new();
        let read = input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes);
        let length = read.with_context(|| place.clone())?;
        ensure!(length <= MAX_LINE_BYTES, "{place}: the line is longer than the limit of 16 MiB");
        Ok((length > 0).then(|| (place.clone(), bytes)))
    });
    let decode = |(place, bytes): (Place, Vec<u8>)| {
        let line = str::from_utf8(&bytes).ok().with_context(|| format!("{place}: {NOT_UTF8}"))?;
        // Files that were joined end to end have a mark in the middle, where a decoder leaves it.
        let line = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        ensure!(
            !line.contains('\r'),
            "{place}: a carriage return alone ends a line; save the file with LF or CRLF endings"
        );
        Ok((!line.trim().is_empty()).then(|| (place, line.to_owned())))
    };
    raw.filter_map(move |line| line.and_then(decode).transpose())
}

/// What `next` gives, up to its end or its first fault.
pub fn until_fault<T>(mut next: impl FnMut() -> Result<Option<T>>) -> impl Iterator<Item = Result<T>> {
    let mut going = true;
    std::iter::from_fn(move || {
        let item = going.then(&mut next)?.transpose();
        going = matches!(item, Some(Ok(_)));
        item
    })
}

/// The file's name in lower case, without any `.gz`.
pub fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).into()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    #[test]
    fn a_gzip_may_expand_hugely_only_while_it_is_small() {
        let mut mebibyte = GzEncoder::new(Vec::new(), flate2::Compression::best());
        mebibyte.write_all(&[b'\n'; 1 << 20]).unwrap();
        let mebibyte = mebibyte.finish().unwrap();
        let unpack = |count| {
            let mut input = contents(Cursor::new(mebibyte.repeat(count)), Path::new("f.gz")).unwrap();
            io::copy(&mut input, &mut io::sink())
        };
        assert_eq!(unpack(32).unwrap(), 32 << 20);
        assert!(unpack(40).unwrap_err().to_string().contains("200 times its size"));
    }
}
