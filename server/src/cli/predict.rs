use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use r2a_files::TemporaryFile;
use r2a_formats::{
    Classes, Columns, Format, Label, Names, Needs, Outline, ReadOptions, Row, SheetRow, Warnings, lines,
};
use r2a_learn::classifier::annotator::Profile;
use r2a_learn::classifier::{Classification, Classifier, Text};
use r2a_learn::device::Capacity;
use r2a_learn::document::class_of;
use r2a_learn::progress::{Silent, with_warnings};
use r2a_learn::sampling::inference_batches;
use r2a_learn::{ClassifierSet, QuestionClassifier, Runtime};
use r2a_shared::api::Prediction;
use r2a_shared::text::Span;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::output::{file_only, hand_over, scratch_folder};
use super::sheet::{SheetOutput, confidence, sheet_format};
use super::terminal::Terminal;
use super::{Caching, Computing, print_or_stop};
use crate::coding::{Checkpoint, Coder, Detail};

/// About right for English. Rows are grouped before they are tokenised, so that all cores share that work.
const BYTES_A_PIECE: usize = 4;
/// Enough to keep the cores busy.
const BATCHES_AT_ONCE: usize = 8;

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

#[derive(Serialize)]
struct Line<'a> {
    id: &'a serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<&'a str>,
    label: Option<&'a Label>,
    probabilities: BTreeMap<String, f32>,
    tokens: &'a [Span],
    attention: Vec<f32>,
    evidence: Vec<Span>,
    #[serde(flatten)]
    highlights: Option<Highlights>,
}

#[derive(Serialize)]
struct Highlights {
    rationales: Vec<Span>,
    highlight_probabilities: Vec<f32>,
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
            let fitted = load_classifier(&self.classifier, question.as_deref(), &runtime)?;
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
        let is_quiet = sheet.is_none() && self.out.is_none() && std::io::stdout().is_terminal();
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
        let label = |write: &mut dyn FnMut(&str) -> Result<()>| match &fitted.questions[..] {
            [only] if only.subject.any_of.is_none() => {
                runtime.progress.begin("Labelling", count);
                self.label(only, runtime, &mut coder.checkpoint.borrow_mut(), warnings, write)
            }
            _ => self.label_questions(&coder, count, warnings, write),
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
        &self,
        coder: &Coder,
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
        ensure!(
            self.annotator.is_none(),
            "--annotator needs one question that takes one label; choose it with --question"
        );
        let ids = RefCell::new(VecDeque::new());
        let rows = self.reading.stream_rows(&self.file, Needs::Text, warnings)?.map(|row| {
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
        runtime: &Runtime,
        checkpoint: &mut Checkpoint,
        warnings: &Warnings,
        mut write: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let fitted = &question.parts[0];
        let annotator = self.annotator.as_deref().map(|name| find_annotator(fitted, name)).transpose()?;
        let labeller = Labeller {
            question: question.subject.question.as_deref(),
            fitted,
            annotator,
            classes: Classes::of(&fitted.info.classes),
            capacity: runtime.compute.capacity,
        };
        // The rows before a broken one are still answered, wherever its batch began.
        let mut broken = Ok(());
        let needs = if annotator.is_some() { Needs::Labels } else { Needs::Text };
        let rows = self.reading.stream_rows(&self.file, needs, warnings)?;
        let rows = rows.map_while(|row| row.map_err(|error| broken = Err(error)).ok());
        let mut batches = inference_batches(rows.fuse(), |row| row.text.len() / BYTES_A_PIECE);
        let mut done = 0;
        while let round @ [_, ..] = &batches.by_ref().take(BATCHES_AT_ONCE).collect::<Vec<_>>()[..] {
            let inputs: Vec<_> = round.iter().flatten().map(|row| (&row.id, &row.text, &row.label)).collect();
            let work = || {
                let answered = labeller.capacity.map(round, |rows| {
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
                &(labeller.question, &self.annotator, &inputs),
                runtime.progress,
                work,
            )?;
            write(&lines)?;
            done += inputs.len();
            if !checkpoint.is_catching_up() {
                runtime.progress.reached(done);
            }
        }
        drop(batches);
        broken
    }
}

/// All its questions, or the one that is named.
pub fn load_classifier(path: &Path, question: Option<&str>, runtime: &Runtime) -> Result<ClassifierSet> {
    let mut fitted = ClassifierSet::load(&[path], runtime)?;
    if question.is_some() {
        let place = Names::new(&fitted.codebook()).question(question).map_err(|cause| anyhow!("{cause}"))?;
        fitted.questions = vec![fitted.questions.swap_remove(place)];
    }
    Ok(fitted)
}

/// Whether each line has the keys of a [`Line`], and no others.
fn has_only_predictions(path: &Path) -> Result<bool> {
    const KEYS: [&str; 11] = [
        "id",
        "question",
        "label",
        "labels",
        "probabilities",
        "tokens",
        "attention",
        "evidence",
        "label_evidence",
        "rationales",
        "highlight_probabilities",
    ];
    let is_prediction = |line: BTreeMap<String, IgnoredAny>| {
        line.contains_key("tokens")
            && line.contains_key("probabilities")
            && line.keys().all(|key| KEYS.contains(&&key[..]))
    };
    Ok(lines::open(path)?
        .all(|line| line.is_ok_and(|(_, line)| serde_json::from_str(&line).is_ok_and(is_prediction))))
}

struct Labeller<'a> {
    question: Option<&'a str>,
    fitted: &'a Classifier,
    annotator: Option<&'a Profile>,
    classes: Classes,
    capacity: Capacity,
}

impl Labeller<'_> {
    /// Adds a line for each row, up to the first that cannot be read.
    fn write(&self, rows: &[Row], lines: &mut String) -> Result<()> {
        let mut broken = Ok(());
        let opened = rows.iter().map(|row| Ok((row, self.open(row)?)));
        let opened: Vec<_> = opened.map_while(|row| row.map_err(|error| broken = Err(error)).ok()).collect();
        let classifications = self.fitted.predict_all(opened.iter().map(|(_, (text, _))| text));
        for ((row, (text, given)), classification) in opened.iter().zip(classifications) {
            let class = given.or(classification.as_ref().map(|classification| classification.class));
            let highlights = self.annotator.map(|annotator| {
                let evidence =
                    class.and_then(|class| self.fitted.word_support(text, class)).unwrap_or_default();
                let (chances, marks) = annotator.expect(&evidence);
                let highlight_probabilities = chances.into_iter().map(|chance| chance as f32).collect();
                Highlights { rationales: text.spans(&marks), highlight_probabilities }
            });
            *lines += &serde_json::to_string(&Line {
                question: self.question,
                highlights,
                ..Line::new(row, text, classification, &self.fitted.info.classes)
            })?;
            lines.push('\n');
        }
        broken
    }

    /// The row's text, and the class that its highlights are to be predicted for.
    fn open(&self, row: &Row) -> Result<(Text, Option<usize>)> {
        let text = self.fitted.text_of(row)?;
        self.capacity.check([text.pieces.ids.len()], 1).with_context(|| row.place.clone())?;
        Ok((text, self.annotator.and(row.label.as_ref()).map(|_| class_of(row, &self.classes)).transpose()?))
    }
}

fn find_annotator<'a>(fitted: &'a Classifier, name: &str) -> Result<&'a Profile> {
    let known = &fitted.info.annotators;
    known.iter().find(|annotator| annotator.is_of(name)).with_context(|| match known.len() {
        0 => format!("--annotator needs an annotator-crf classifier, and this one is {}", fitted.info.method),
        count => format!(
            "none of the classifier's {count} annotators is \"{name}\"; their names are in its training file"
        ),
    })
}

impl<'a> Line<'a> {
    fn new(
        row: &'a Row,
        text: &'a Text,
        classification: Option<Classification>,
        classes: &'a [Label],
    ) -> Self {
        let (label, probabilities, attention, evidence) = match classification {
            Some(Classification { class, probabilities, weights, evidence }) => {
                (Some(&classes[class]), probabilities, weights, evidence)
            }
            None => {
                note!("warning: {}: the text is empty, so its label is null", row.place);
                Default::default()
            }
        };
        let probabilities = classes.iter().map(Label::to_string).zip(probabilities).collect();
        Self {
            id: &row.id,
            question: None,
            label,
            probabilities,
            tokens: &text.words,
            attention,
            evidence,
            highlights: None,
        }
    }
}
