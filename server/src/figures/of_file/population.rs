//! The rows whose shares are wanted. Their texts wait in a temporary file, until it is known which to predict.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use r2a_files::TemporaryFile;
use r2a_formats::{Cell, Row, RowFile, Rows, SheetRow, Warnings, find_column, fold};
use r2a_learn::progress::Progress;
use sha2::{Digest, Sha256};

use crate::figures::{Grouping, RowCounter};

pub struct Population {
    /// How many each distinct text has. Those of the file come first, and then any that only the sample has.
    pub rows: Vec<u32>,
    in_file: usize,
    /// By the hash of a text's key.
    places: HashMap<[u8; 16], usize>,
    texts: RowFile,
    counter: RowCounter,
    /// The one to group by, as the user gave it, and then as the file names it.
    column: Option<String>,
    has_found_column: bool,
}

fn hash(row: &Row) -> [u8; 16] {
    Sha256::digest(row.text_key())[..16].try_into().expect("it has 32 bytes")
}

impl Population {
    pub fn read(rows: Rows, path: &Path, grouping: &Grouping, warnings: &Warnings) -> Result<Self> {
        let mut population = Self {
            rows: Vec::new(),
            in_file: 0,
            places: HashMap::new(),
            texts: RowFile::new(TemporaryFile::new()?),
            counter: grouping.counter(),
            column: grouping.by.clone(),
            has_found_column: false,
        };
        let mut names = Vec::new();
        for row in rows {
            let row = row?;
            if !row.text.trim().is_empty() {
                population.look_for_column(&row, &mut names);
                population.add(&row, Some(0))?;
            } else if !row.is_description {
                warnings.add(&row.place, "a row with no text is in no share");
            }
        }
        ensure!(!population.rows.is_empty(), "{} has no texts", path.display());
        if let Some(by) = grouping.by.as_ref().filter(|_| !population.has_found_column) {
            find_column(&names, by).with_context(|| path.display().to_string())?;
        }
        population.in_file = population.rows.len();
        Ok(population)
    }

    /// In JSON, the first rows may lack it. `names` are the last that were looked among.
    fn look_for_column(&mut self, row: &Row, names: &mut Vec<String>) {
        let Some((wanted, record)) =
            self.column.as_mut().zip(row.record.as_ref()).filter(|_| !self.has_found_column)
        else {
            return;
        };
        *names = record.header.iter().map(|heading| heading.name.clone()).collect();
        if let Ok(place) = find_column(names, wanted) {
            *wanted = names[place].clone();
            self.has_found_column = true;
        }
    }

    fn cell<'a>(&self, row: &'a Row) -> Option<&'a Cell> {
        let (column, record) = self.column.as_ref().zip(row.record.as_ref())?;
        let place = record.header.iter().position(|heading| fold(&heading.name) == fold(column))?;
        record.cells.iter().find(|(own, _)| *own == place).map(|(_, cell)| cell)
    }

    /// Gives its text's place. With no cohort, it is not one of the file's rows.
    fn add(&mut self, row: &Row, cohort: Option<i64>) -> Result<usize> {
        let place = *self.places.entry(hash(row)).or_insert(self.rows.len());
        if place == self.rows.len() {
            self.rows.push(0);
            self.texts.add(&SheetRow { text: row.text.clone(), ..SheetRow::default() })?;
        }
        self.rows[place] += 1;
        self.counter.add(Some(place as i64), cohort, self.cell(row)).with_context(|| row.place.clone())?;
        Ok(place)
    }

    /// People's labels, by their text's place.
    pub fn match_sample(
        &mut self,
        sample: Vec<(&Row, Vec<usize>)>,
        progress: &dyn Progress,
    ) -> Result<HashMap<usize, Vec<usize>>> {
        let count = sample.len();
        let mut people = HashMap::new();
        for (row, labels) in sample {
            let place = self.places.get(&hash(row)).copied();
            people.insert(place.map_or_else(|| self.add(row, None), Ok)?, labels);
        }
        let missing = self.rows.len() - self.in_file;
        if missing > 0 {
            progress.note(&format!("warning: {missing} of the sample's {count} texts are not in the file. The shares hold only if they were drawn from texts like its own"));
        }
        // A random sample lies so near the top less than once in a thousand times.
        let reach = people.keys().max().map_or(1.0, |&last| (last + 1) as f64 / self.in_file as f64);
        if count >= 10 && reach < 0.5 {
            progress.note(
                "warning: the sample is all from the top of the file. Unless the file is in a random order, these shares are wrong"
            );
        }
        Ok(people)
    }

    pub fn is_in_file(&self, place: usize) -> bool {
        place < self.in_file
    }

    /// The counts, and the texts at these places.
    pub fn finish(self, wanted: &HashSet<i64>) -> Result<(RowCounter, BTreeMap<i64, String>)> {
        let texts = (0..).zip(self.texts.into_rows()?).filter(|(place, _)| wanted.contains(place));
        Ok((self.counter, texts.map(|(place, row)| Ok((place, row?.text))).collect::<Result<_>>()?))
    }
}
