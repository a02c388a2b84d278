//! What every format's writer is, and the one that most of them use.

use std::io::Write;

use anyhow::Result;

use super::Row;

/// One format's way of writing.
pub trait Sink {
    /// Writes the rows of one text, of which there is at least one.
    fn item(&mut self, rows: &[Row]) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// A line for each of the entries that `entries_of` makes of a text's rows.
pub fn lines<'a>(
    out: impl Write + 'a,
    entries_of: impl Fn(&[Row]) -> Vec<String> + 'a,
) -> Box<dyn Sink + 'a> {
    Box::new(Entries { out, entries_of, is_list: false, written: 0 })
}

/// The same, with a JSON list around them.
pub fn list<'a>(out: impl Write + 'a, entries_of: impl Fn(&[Row]) -> Vec<String> + 'a) -> Box<dyn Sink + 'a> {
    Box::new(Entries { out, entries_of, is_list: true, written: 0 })
}

struct Entries<W, F> {
    out: W,
    entries_of: F,
    is_list: bool,
    written: usize,
}

impl<W: Write, F: Fn(&[Row]) -> Vec<String>> Sink for Entries<W, F> {
    fn item(&mut self, rows: &[Row]) -> Result<()> {
        for entry in (self.entries_of)(rows) {
            self.written += 1;
            match (self.is_list, self.written) {
                (true, 1) => write!(self.out, "[\n{entry}"),
                (true, _) => write!(self.out, ",\n{entry}"),
                (false, _) => writeln!(self.out, "{entry}"),
            }?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.is_list {
            self.out.write_all(if self.written == 0 { b"[]\n" } else { b"\n]\n" })?;
        }
        Ok(self.out.flush()?)
    }
}
