//! Opens a file of rows in any format: the one that is named, or else the one that its name and keys show.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{BufRead, Read};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use r2a_shared::text;
use strum::VariantArray;

use super::definition::Reader;
use super::entries::{self, Opened};
use super::source::{Rows, Source, each};
use super::table::Top;
use super::{
    Format, FormatError, Needs, Place, QuestionRows, ReadOptions, Row, Rulings, Warnings, bao, fold, json,
    lei, lines, questions, unknown, zaidan,
};

/// The name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";
/// How many of a file's questions a message lists.
const LISTED_QUESTIONS: usize = 20;

impl ReadOptions {
    /// The answers to learn from or to score on, with their highlights: all that the rulings allow.
    pub fn read_answers(&self, path: &Path, warnings: &Warnings) -> Result<Vec<Row>> {
        self.answers_among(self.open(path, Needs::Labels, warnings)?, path, warnings)
    }

    /// The same, among the rows of a file that is open.
    pub fn answers_among(&self, rows: Rows, path: &Path, warnings: &Warnings) -> Result<Vec<Row>> {
        let (mut rows, note) = Rulings::apply(numbered(rows).collect::<Result<_>>()?);
        ensure!(!rows.is_empty(), "{} has only the answers of excluded workers", path.display());
        if let Some(note) = note {
            warnings.add_line(format!("{}: {note}", path.display()));
        }
        // With no answer at all, the first row's fault says more than "no rows" would.
        let is_answer =
            |row: &Row| (row.label.is_some() || row.question.is_some()) && !row.text.trim().is_empty();
        if rows.iter().any(is_answer) {
            for row in rows.extract_if(.., |row| !is_answer(row)) {
                warnings.add(&row.place, "a row with no label or no text is left out");
            }
        }
        if let Some(id) = questions::with_rival_labels(&rows).filter(|_| self.label_separator.is_none()) {
            warnings.add_question(path, FormatError::RivalLabels(id));
        }
        Ok(rows)
    }

    /// The same, from a file that answers one question.
    pub fn read_question(&self, path: &Path, warnings: &Warnings) -> Result<QuestionRows> {
        QuestionRows::only(self.read_answers(path, warnings)?).with_context(|| path.display().to_string())
    }

    /// The same, where that question must take one label.
    pub fn read_rows(&self, path: &Path, warnings: &Warnings) -> Result<Vec<Row>> {
        let question = self.read_question(path, warnings)?;
        ensure!(
            !question.is_any_of,
            "{}: its question is any-of, and this needs one label a text",
            path.display()
        );
        Ok(question.rows)
    }

    /// The rows one at a time, of which there must be some. A row without an id gets its number,
    /// unless it names a question, for then several rows may be one answer.
    pub fn stream_rows(&self, path: &Path, needs: Needs, warnings: &Warnings) -> Result<Rows> {
        Ok(Box::new(numbered(self.open(path, needs, warnings)?)))
    }
}

/// [`ReadOptions::read_rows`], with the default options.
pub fn read_rows(path: &Path, warnings: &Warnings) -> Result<Vec<Row>> {
    ReadOptions::default().read_rows(path, warnings)
}

/// [`ReadOptions::stream_rows`], with the default options.
pub fn stream_rows(path: &Path, needs: Needs, warnings: &Warnings) -> Result<Rows> {
    ReadOptions::default().stream_rows(path, needs, warnings)
}

fn numbered(rows: Rows) -> impl Iterator<Item = Result<Row>> {
    rows.zip(1..).map(|(row, number): (_, usize)| {
        row.map(|row| {
            if row.id.is_null() && row.question.is_none() {
                Row { id: if row.number > 0 { row.number } else { number }.to_string().into(), ..row }
            } else {
                row
            }
        })
    })
}

impl ReadOptions {
    /// Reads a file, [standard input](STANDARD_INPUT), or a folder in a format that is one.
    pub fn open(&self, path: &Path, needs: Needs, warnings: &Warnings) -> Result<Rows> {
        if path.as_os_str() == STANDARD_INPUT {
            if self.from.is_none() {
                ensure!(starts_like_json(std::io::stdin().lock())?, FormatError::UnnamedInput);
            }
            return self.read(std::io::stdin(), "standard input".as_ref(), needs, warnings);
        }
        for &format in Format::VARIANTS {
            if let Reader::Folder { holds, read, .. } = format.definition().reader
                && self.from.map_or_else(|| holds(path), |named| named == format)
            {
                let source = self.source(needs, warnings);
                return self.finish(read(path, source.clone())?, source, path);
            }
        }
        if path.is_dir() {
            ensure!(zaidan::is_corpus(path), "{} is a folder, and a file is needed here", path.display());
            return Ok(Box::new(zaidan::read(path, 0..=9)?.into_iter().map(Ok)));
        }
        self.read(lines::open_file(path)?, path, needs, warnings)
    }

    /// Reads contents that are known by `name`.
    pub fn read(
        &self,
        file: impl Read + 'static,
        name: &Path,
        needs: Needs,
        warnings: &Warnings,
    ) -> Result<Rows> {
        let mut input = lines::contents(file, name)?;
        let unnamed = self.from.is_none();
        if let Some(file) = bao::File::named(name).filter(|_| unnamed) {
            let hint = file.hint();
            let mut any = false;
            let rows = each(lines::read(input, name.into()), move |line, place| {
                let row = file.parse(&line, place, needs, any)?;
                any |= row.is_some();
                Ok(row.into_iter().collect())
            });
            return checked(rows, name, &hint);
        }
        if let Some(file) = lei::File::named(name).filter(|_| unnamed) {
            let parse = move |line: String, place: &Place| Ok(vec![file.parse(&line, place)?]);
            return checked(each(lines::read(input, name.into()), parse), name, "");
        }
        if unnamed {
            unknown::check_read(name, input.fill_buf()?)?;
        }
        let (rows, source) = match self.reader(name) {
            Reader::Json(_) => {
                let mut all = json::read(input, name.into(), self)?;
                let mut first = Vec::from_iter(all.next());
                // Texts alone should come as they are read, unless their key has to be looked for.
                if needs > Needs::Text || !json::header(&first).has(self.text_column()) {
                    first.extend(entries::sample(&mut all));
                }
                let opened = Opened::new(json::header(&first), self, needs)
                    .with_context(|| name.display().to_string())?;
                opened.rows(Box::new(first.into_iter().chain(all)), name, needs, warnings)?
            }
            Reader::Table(table) => {
                let top = Top::read(input, name, table, self, warnings)?;
                let opened = top.explained(Opened::new(top.header(), self, needs), name)?;
                let entries = top.entries(&opened.header, &opened.options);
                opened.rows(entries, name, needs, warnings)?
            }
            Reader::Stream(read) => {
                let source = self.source(needs, warnings);
                (read(input, name, source.clone())?, source)
            }
            Reader::Folder { title, .. } => bail!(FormatError::ReadsFolder(title)),
        };
        self.finish(rows, source, name)
    }

    /// Checks each row and, after the last, what they show together.
    fn finish(&self, rows: Rows, source: Rc<Source>, name: &Path) -> Result<Rows> {
        let each = source.clone();
        let rows = rows.map(move |row| {
            let mut row = row?;
            if !each.options.missing.is_empty() && each.options.is_missing(&row.text) {
                (row.text, row.rationales) = (String::new(), None);
            }
            if !each.seen.borrow().is_export {
                each.doubts.borrow_mut().add_label(&row);
            }
            Ok(row)
        });
        let file = name.to_owned();
        let report = std::iter::once_with(move || {
            let outcome = source.doubts.take().report(&file, &source.options, &source.warnings);
            outcome.with_context(|| file.display().to_string()).err().map(Err)
        });
        self.of_question(checked(Box::new(rows.chain(report.flatten())), name, "")?, name)
    }

    /// Those that answer the chosen question, if there is one.
    fn of_question(&self, rows: Rows, name: &Path) -> Result<Rows> {
        let Some(wanted) = self.question.clone() else { return Ok(rows) };
        let others = Rc::new(RefCell::new(BTreeSet::new()));
        let (seen, asked) = (others.clone(), wanted.clone());
        let keep = move |mut row: Row| match &row.question {
            Some(other) if fold(other) != fold(&asked) => {
                let mut seen = seen.borrow_mut();
                if seen.len() < LISTED_QUESTIONS {
                    seen.insert(format!("{other:.60}"));
                }
                None
            }
            _ => {
                // A row with no label and no question is a text that nobody has answered.
                row.question = row.question.or(row.label.as_ref().map(|_| asked.clone()));
                Some(row)
            }
        };
        let mut rows = rows.filter_map(move |row| row.map(&keep).transpose()).peekable();
        if rows.peek().is_none() {
            let unknown =
                FormatError::UnknownQuestion { name: wanted, known: others.take().into_iter().collect() };
            return Err(unknown).with_context(|| name.display().to_string());
        }
        Ok(Box::new(rows))
    }

    /// A file whose name says nothing is taken for JSON.
    pub(crate) fn reader(&self, name: &Path) -> &'static Reader {
        &self.from.or(Format::of(name)).unwrap_or(Format::Jsonl).definition().reader
    }

    fn source(&self, needs: Needs, warnings: &Warnings) -> Rc<Source> {
        Rc::new(Source::new(self.clone(), needs, warnings.clone()))
    }
}

/// So that a table gets a message that says what to do. It takes nothing from the input.
fn starts_like_json(mut input: impl BufRead) -> Result<bool> {
    let start = String::from_utf8_lossy(input.fill_buf()?);
    Ok(matches!(start.trim_start_matches('\u{feff}').trim_start().chars().next(), None | Some('{' | '[')))
}

fn checked(rows: Rows, name: &Path, hint: &str) -> Result<Rows> {
    let check = |row: Row| {
        let spans = row.rationales.as_deref().unwrap_or_default();
        text::validate(&row.text, spans).with_context(|| row.place.clone())?;
        Ok(row)
    };
    let mut rows = rows.map(move |row| row.and_then(check)).peekable();
    ensure!(rows.peek().is_some(), "{} has no rows{hint}", name.display());
    Ok(Box::new(rows))
}

/// The rows of a file of this name and contents.
#[cfg(test)]
pub fn parse_file(name: &str, bytes: &[u8], needs: Needs) -> Result<Vec<Row>> {
    let file = std::io::Cursor::new(bytes.to_vec());
    numbered(ReadOptions::default().read(file, Path::new(name), needs, &Warnings::default())?).collect()
}
