//! Where `convert` and `project export` put their rows.

use std::io::{self, BufWriter, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use flate2::Compression;
use flate2::read::GzEncoder;

use super::OutputError;
use crate::data::{Format, Row, Writer, Writing, is_gzipped};
use crate::files;

#[derive(Args)]
pub struct Output {
    #[command(flatten)]
    writing: Writing,
    /// The file to write, gzipped if its name ends in .gz, or the folder for eraser [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

/// Nothing is handed over until every row has been written, so a failure leaves no part of a file.
pub struct Destination {
    writer: Writer<'static>,
    /// `None` for a folder, which its writer moves into place.
    draft: Option<std::fs::File>,
    out: Option<PathBuf>,
}

impl Output {
    pub fn open(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Destination> {
        self.writing.to = self.writing.to.or(self.out.as_deref().and_then(Format::of));
        let (format, out) = (self.writing.format(), self.out);
        match &out {
            Some(folder) if format == Format::Eraser => {
                return Ok(Destination { writer: self.writing.to_eraser_folder(folder)?, draft: None, out });
            }
            Some(file) => {
                let is_other_workbook = file
                    .extension()
                    .is_some_and(|ending| ["xls", "xlsm", "ods"].iter().any(|other| ending == *other));
                ensure!(!is_other_workbook, "the only workbook that r2a writes is .xlsx");
                files::check_output(file, inputs)?;
            }
            None => {
                ensure!(format != Format::Xlsx || !io::stdout().is_terminal(), "a workbook needs --out FILE")
            }
        }
        let draft = tempfile::tempfile().context("cannot make a temporary file")?;
        let writer = self.writing.to_stream(BufWriter::new(draft.try_clone()?))?;
        Ok(Destination { writer, draft: Some(draft), out })
    }
}

impl Destination {
    pub fn write(&mut self, row: Row) -> Result<()> {
        self.writer.write(row)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()?;
        let Some(mut draft) = self.draft else { return Ok(()) };
        draft.rewind()?;
        let Some(out) = self.out else {
            return io::copy(&mut draft, &mut io::stdout().lock()).map(drop).context(OutputError);
        };
        let contents: Box<dyn Read> = if is_gzipped(&out) {
            Box::new(GzEncoder::new(draft, Compression::default()))
        } else {
            Box::new(draft)
        };
        files::copy_whole(&out, contents)
    }
}
