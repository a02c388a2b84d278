//! Where `project sheet` and `predict` put a sheet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use r2a_files::TemporaryFile;
use r2a_formats::{
    AnswerSource, Format, Order, Outline, RowFile, Sheet, check_written_name, sheet_columns, sheet_has_source,
};

use super::output::{check_standard_output, hand_over, scratch_folder};
use crate::coding::{Coded, Coder, Target};

/// A parser for the formats that hold a sheet.
pub fn sheet_format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::for_sheets().map(<&str>::from))
        .map(|name| name.to_lowercase().parse().expect("clap has checked it"))
}

/// Reads a probability.
pub fn confidence(text: &str) -> Result<f32> {
    text.parse()
        .ok()
        .filter(|confidence| (0.0..=1.0).contains(confidence))
        .context("it must be from 0 to 1, such as 0.95")
}

pub struct SheetOutput {
    format: Format,
    out: Option<PathBuf>,
    scratch: PathBuf,
}

impl SheetOutput {
    /// Fails now, not after the work, if the sheet could not be written. `is_stated` if the user has named the format.
    pub fn open(
        format: Format,
        is_stated: bool,
        out: Option<PathBuf>,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        format.check_holds_sheet()?;
        match &out {
            Some(out) => {
                check_written_name(out, is_stated)?;
                let is_sheet = |out: &Path| Ok(sheet_columns(out, format).is_some());
                r2a_files::check_output(out, inputs, "a sheet that r2a wrote in this format", is_sheet)?;
            }
            None => check_standard_output(format)?,
        }
        Ok(Self { format, scratch: scratch_folder(out.as_deref()), out })
    }

    pub fn row_file(&self) -> Result<RowFile> {
        Ok(RowFile::new(TemporaryFile::new_in(&self.scratch)?))
    }

    pub fn write(&self, outline: &Outline, rows: RowFile, coder: &Coder) -> Result<Coded> {
        if let Some(out) = &self.out
            && let Some(earlier) = sheet_columns(out, self.format)
        {
            check_columns(out, &earlier, outline, coder)?;
            self.check_labels(out, outline, coder)?;
        }
        let draft = TemporaryFile::new_in(&self.scratch)?;
        let target =
            Target { out: &draft, format: self.format, order: Order::AsAdded, scratch: &self.scratch };
        let coded = coder.write_sheet(outline, rows.into_rows()?, target)?;
        hand_over(draft, self.out.as_deref())?;
        coder.checkpoint.borrow().remove()?;
        Ok(coded)
    }

    fn check_labels(&self, out: &Path, outline: &Outline, coder: &Coder) -> Result<()> {
        for (place, question) in coder.question_names().iter().enumerate() {
            let annotated = outline.annotated.get(place).copied().unwrap_or(0);
            let leaves_blanks = !coder.predicting.is_trained(place) && annotated < outline.rows;
            for (source, is_lost, what) in [
                (AnswerSource::People, annotated == 0, "people's labels"),
                (AnswerSource::Model, leaves_blanks, "a classifier's labels"),
            ] {
                ensure!(
                    !(is_lost && sheet_has_source(out, self.format, question, source)),
                    "{} has {what}, and this sheet has none for {question:?}; choose another --out, or remove it first",
                    out.display()
                );
            }
        }
        Ok(())
    }
}

/// A column that somebody has added to an earlier sheet is their work.
fn check_columns(out: &Path, earlier: &[String], outline: &Outline, coder: &Coder) -> Result<()> {
    let lost = Sheet::would_lose(earlier, &outline.columns, &coder.question_names());
    ensure!(
        lost.is_empty(),
        "{} has the columns {lost:?}, which would be lost; choose another --out, or remove it first",
        out.display()
    );
    Ok(())
}
