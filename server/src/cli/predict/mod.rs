mod arrivals;
mod labeller;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use labeller::{Labeller, has_only_predictions};
use r2a_files::TemporaryFile;
use r2a_formats::{Columns, Format, Needs, Outline, ReadOptions, Rows, SheetRow, Warnings};
use r2a_learn::device::Capacity;
use r2a_learn::progress::{Silent, with_warnings};
use r2a_learn::sampling::inference_batches;
use r2a_learn::{ClassifierSet, QuestionClassifier, Runtime};
use r2a_shared::api::Prediction;
use serde::Serialize;

use super::output::{file_only, hand_over, scratch_folder};
use super::sheet::{SheetOutput, confidence, sheet_format};
use super::terminal::Terminal;
use super::{Caching, Computing, print_or_stop};
use crate::coding::{Checkpoint, Coder, Detail};

/// About right for English. Rows are grouped before they are tokenised, so that all cores share that work.
const BYTES_A_PIECE: usize = 4;

#[derive(Args)]
pub struct Predict {
    /// A classifier from `r2a fit`
    classifier: PathBuf,
    /// Rows with text, or - for standard input
    file: PathBuf,
    /// The file to write. With a table's name, such as coded.xlsx, it is a sheet: the rows and columns of FILE, and the answers beside them. Run an interrupted command again, and it carries on [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a sheet in this format, whatever --out's name
    #[arg(long, value_name = "FORMAT", value_parser = sheet_format(), ignore_case = true)]
    to: Option<Format>,
    /// In a sheet, leave blank a predicted answer that is less sure than this, such as 0.95
    #[arg(long, value_name = "P", value_parser = confidence)]
    min_confidence: Option<f32>,
    /// With an annotator-crf classifier: also predict this annotator's highlights, for the row's label if it has one
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
}

impl Predict {
    pub fn run(mut self) -> Result<()> {
        self.out = file_only(self.out);
        let inputs = [&self.classifier, &self.file];
        let table = self.out.as_deref().and_then(Format::of).filter(|format| format.is_table());
        let sheet = self
            .to
            .or(table)
            .map(|format| SheetOutput::open(format, self.to.is_some(), self.out.clone(), inputs))
            .transpose()?;
        ensure!(
            sheet.is_none() || self.annotator.is_none(),
            "a sheet has no place for --annotator's highlights"
        );
        ensure!(
            sheet.is_some() || self.min_confidence.is_none(),
            "--min-confidence is for a sheet; give --to, or a table's name as --out"
        );
        if let Some(out) = self.out.as_ref().filter(|_| sheet.is_none()) {
            r2a_formats::check_written_name(out, false)?;
            r2a_files::check_output(out, inputs, "an earlier result of `r2a predict`", has_only_predictions)?;
        }
        // The option is for the classifier's questions here, and leaves out no row.
        let question = self.reading.question.take();
        let terminal = Terminal::default();
        let mut printed = 0;
        let mut work = |compute| {
            let runtime = self.caching.runtime(compute, &terminal)?;
            let fitted = ClassifierSet::load(&[&self.classifier], &runtime)?.only(question.as_deref())?;
            terminal.labelling_with(&fitted);
            with_warnings(&terminal, |warnings| {
                self.write(&fitted, sheet.as_ref(), &runtime, warnings, &mut printed)
            })
        };
        // A pipe cannot be read again.
        match self.file.is_file() {
            true => self.computing.run(&terminal, work),
            false => work(self.computing.open()?),
        }
    }

    /// `printed` counts the lines on standard output, which a second attempt leaves out.
    fn write(
        &self,
        fitted: &ClassifierSet,
        sheet: Option<&SheetOutput>,
        runtime: &Runtime,
        warnings: &Warnings,
        printed: &mut usize,
    ) -> Result<()> {
        let codebook = fitted.codebook();
        // A bar would mingle with the lines.
        let is_printed = sheet.is_none() && self.out.is_none();
        let is_live = is_printed && !self.file.is_file();
        let is_quiet = is_live || is_printed && std::io::stdout().is_terminal();
        let terminal = runtime.progress;
        let runtime =
            &Runtime { progress: if is_quiet { &Silent } else { runtime.progress }, ..runtime.clone() };
        let mut coder = Coder::new(&codebook, Some(fitted), runtime.progress)?;
        coder.min_confidence = self.min_confidence.unwrap_or(0.0);
        coder.checkpoint = Checkpoint::beside(self.out.as_deref(), Some(fitted))?.into();
        if let Some(sheet) = sheet {
            return self.write_sheet(sheet, &coder, warnings);
        }
        // For the time left. Only pretrained models are so slow that a first pass over the file costs nothing.
        let count = (self.file.is_file() && !fitted.pretrained().is_empty())
            .then(|| {
                Some(
                    self.reading
                        .stream_rows(&self.file, Needs::Text, &Warnings::default())
                        .ok()?
                        .map_while(Result::ok)
                        .count(),
                )
            })
            .flatten();
        let only = match &fitted.questions[..] {
            [only] if only.subject.any_of.is_none() => {
                Some((only, Labeller::new(only, self.annotator.as_deref(), runtime.compute.capacity)?))
            }
            _ => None,
        };
        ensure!(
            only.is_some() || self.annotator.is_none(),
            "--annotator needs one question that takes one label; choose it with --question"
        );
        let label_rows = |rows: Rows, write: &mut dyn FnMut(&str) -> Result<()>| match &only {
            Some((only, labeller)) => {
                runtime.progress.begin("Labelling", count);
                self.label(only, labeller, rows, runtime, &mut coder.checkpoint.borrow_mut(), write)
            }
            None => Self::label_questions(&coder, rows, count, warnings, write),
        };
        let needs = if self.annotator.is_some() { Needs::Labels } else { Needs::Text };
        if is_live {
            let print = |rows| label_rows(rows, &mut print_or_stop);
            return arrivals::in_groups(&self.reading, &self.file, needs, terminal, print);
        }
        let label = |write: &mut dyn FnMut(&str) -> Result<()>| {
            label_rows(self.reading.stream_rows(&self.file, needs, warnings)?, write)
        };
        let Some(out) = &self.out else {
            let mut made = 0;
            return label(&mut |lines| {
                let new: String = lines.split_inclusive('\n').skip(printed.saturating_sub(made)).collect();
                made += lines.lines().count();
                *printed = made.max(*printed);
                print_or_stop(&new)
            });
        };
        let mut draft = TemporaryFile::new_in(&scratch_folder(Some(out)))?;
        label(&mut |lines| Ok(draft.write_all(lines.as_bytes())?))?;
        hand_over(draft, Some(out))?;
        coder.checkpoint.borrow().remove()
    }

    /// A line for each row and question. One that an earlier answer rules out has no label.
    fn label_questions(
        coder: &Coder,
        rows: Rows,
        count: Option<usize>,
        warnings: &Warnings,
        mut write: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            id: &'a serde_json::Value,
            question: &'a str,
            #[serde(flatten)]
            prediction: Prediction,
        }
        let ids = RefCell::new(VecDeque::new());
        let rows = rows.map(|row| {
            let row = row?;
            if row.text.trim().is_empty() {
                warnings.add(&row.place, "a row with no text gets no label");
            }
            ids.borrow_mut().push_back(row.id);
            Ok(SheetRow { text: row.text, ..SheetRow::default() })
        });
        coder.each(
            count,
            rows,
            |_| true,
            Detail::Words,
            |_, answers| {
                let id = &ids.borrow_mut().pop_front().unwrap_or_default();
                for (question, (_, prediction)) in coder.codebook.questions.iter().zip(answers) {
                    write(
                        &(serde_json::to_string(&Line { id, question: &question.name, prediction })? + "\n"),
                    )?;
                }
                Ok(())
            },
        )
    }

    /// Reads the whole file first, so that a bad row costs no time.
    fn write_sheet(&self, output: &SheetOutput, coder: &Coder, warnings: &Warnings) -> Result<()> {
        let mut file = output.row_file()?;
        let mut columns = Columns::default();
        let mut rows = 0;
        for row in self.reading.keeping_cells().open(&self.file, Needs::Text, warnings)? {
            let mut row = row?;
            for _ in 0..row.empty_rows_above {
                file.add(&SheetRow::default())?;
            }
            if row.text.trim().is_empty() && !row.is_description {
                warnings.add(&row.place, "a row with no text gets no label");
            }
            let cells = columns.place(row.take_record())?;
            let is_description = row.is_description;
            file.add(&SheetRow { text: row.text, cells, is_description, ..SheetRow::default() })?;
            rows += row.empty_rows_above + usize::from(!is_description);
        }
        output
            .write(&Outline { columns: columns.names().into(), rows, annotated: Vec::new() }, file, coder)
            .map(drop)
    }

    fn label(
        &self,
        question: &QuestionClassifier,
        labeller: &Labeller,
        rows: Rows,
        runtime: &Runtime,
        checkpoint: &mut Checkpoint,
        mut write: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let capacity = runtime.compute.capacity;
        // The rows before a broken one are still answered, wherever its batch began.
        let mut broken = Ok(());
        let rows = rows.map_while(|row| row.map_err(|error| broken = Err(error)).ok());
        let mut batches = inference_batches(rows.fuse(), |row| row.text.len() / BYTES_A_PIECE);
        let mut done = 0;
        while let round @ [_, ..] = &batches.by_ref().take(Capacity::CPU_BATCHES).collect::<Vec<_>>()[..] {
            let inputs: Vec<_> = round.iter().flatten().map(|row| (&row.id, &row.text, &row.label)).collect();
            let work = || {
                let answered = capacity.map(round, |rows| {
                    let mut lines = String::new();
                    let outcome = labeller.write(rows, &mut lines);
                    (lines, outcome)
                });
                let mut all = String::new();
                for (lines, outcome) in answered {
                    all += &lines;
                    outcome.or_else(|cause| write(&all).and(Err(cause)))?;
                }
                Ok(all)
            };
            let lines = checkpoint.recall_or(
                &(&question.subject.question, &self.annotator, &inputs),
                runtime.progress,
                work,
            )?;
            write(&lines)?;
            done += inputs.len();
            checkpoint.report(done, runtime.progress);
        }
        drop(batches);
        broken
    }
}
