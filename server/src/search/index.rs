//! A project's texts in lower case, in a temporary file that a search reads from end to end.
//!
//! That finds any part of a word in any script, costs an import nothing, and is the same on both databases.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use anyhow::Result;
use memchr::memmem::Finder;
use r2a_formats::fold;
use r2a_store::{Position, Project, Searchable, Store};
use rayon::prelude::*;

/// How many entries one thread reads at a time.
const BLOCK_ENTRIES: usize = 1_024;
/// UTF-8 has no such byte, so no phrase is found across two cells.
const SEPARATOR: u8 = 0xff;

pub struct TextIndex {
    /// The project's count of changes when this index was built.
    pub text_changes: i64,
    /// The names of the columns that have cells, by their folded form.
    pub columns: BTreeMap<String, String>,
    file: File,
    entries: Vec<Entry>,
}

/// An item's bytes in the file: a key for each cell, and then its words.
struct Entry {
    position: Position,
    start: u64,
    key_bytes: u32,
    bytes: u32,
}

type Key = [u8; 8];

/// What an item must hold.
pub struct Wanted {
    phrases: Vec<Finder<'static>>,
    /// Whether a phrase may be in a cell, and not only in the text or the id.
    looks_in_cells: bool,
    keys: Vec<Key>,
}

fn key(column: &str, value: &str) -> Key {
    let mut hasher = DefaultHasher::new();
    (column, value).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

/// The form in which words are compared, with any space or line break as one space.
pub fn normalized(text: &str) -> String {
    fold(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Wanted {
    /// The phrases have been [`normalized`].
    pub fn new(phrases: &[String], looks_in_cells: bool, cells: &BTreeMap<String, String>) -> Self {
        Self {
            phrases: phrases.iter().map(|phrase| Finder::new(phrase).into_owned()).collect(),
            looks_in_cells,
            keys: cells.iter().map(|(column, value)| key(&fold(column), &normalized(value))).collect(),
        }
    }

    fn is_in(&self, keys: &[u8], words: &[u8]) -> bool {
        let cells_start = (!self.looks_in_cells).then(|| memchr::memchr_iter(SEPARATOR, words).nth(1));
        let words = &words[..cells_start.flatten().unwrap_or(words.len())];
        self.keys.iter().all(|key| keys.as_chunks().0.contains(key))
            && self.phrases.iter().all(|phrase| phrase.find(words).is_some())
    }
}

impl TextIndex {
    pub async fn read(store: &Store, project: &Project) -> r2a_store::Result<Self> {
        let file = r2a_files::TemporaryFile::new().map_err(anyhow::Error::from)?;
        let mut out = BufWriter::new(&file);
        let mut columns = BTreeMap::new();
        let mut entries = Vec::new();
        let mut start = 0;
        let add = |item: Searchable| {
            let mut keys = Vec::new();
            let mut words = vec![normalized(item.text), normalized(item.id)];
            for (name, value) in item.cells {
                let column = fold(name);
                let value = normalized(value);
                keys.extend(key(&column, &value));
                words.push(value);
                columns.entry(column).or_insert_with(|| name.to_string());
            }
            let words = words.iter().map(String::as_bytes).collect::<Vec<_>>().join(&SEPARATOR);
            let bytes = (keys.len() + words.len()).try_into()?;
            entries.push(Entry { position: item.position, start, key_bytes: keys.len() as u32, bytes });
            start += u64::from(bytes);
            out.write_all(&keys)?;
            Ok(out.write_all(&words)?)
        };
        store.searchable(project, add).await?;
        out.into_inner().map_err(|error| anyhow::Error::from(error.into_error()))?;
        columns.remove("");
        Ok(Self { text_changes: project.text_changes, columns, file: file.into_file(), entries })
    }

    /// The items that hold all that is wanted, in order.
    pub fn find(&self, wanted: &Wanted) -> Result<Vec<Position>> {
        if wanted.phrases.is_empty() && wanted.keys.is_empty() {
            return Ok(self.entries.iter().map(|entry| entry.position).collect());
        }
        let search = |buffer: &mut Vec<u8>, block: &[Entry]| {
            buffer.resize(block.iter().map(|entry| entry.bytes as usize).sum(), 0);
            self.file.read_exact_at(buffer, block[0].start)?;
            let is_found = |entry: &&Entry| {
                let bytes = &buffer[(entry.start - block[0].start) as usize..][..entry.bytes as usize];
                let (keys, words) = bytes.split_at(entry.key_bytes as usize);
                wanted.is_in(keys, words)
            };
            Ok(block.iter().filter(is_found).map(|entry| entry.position).collect())
        };
        let found: Result<Vec<Vec<_>>> =
            self.entries.par_chunks(BLOCK_ENTRIES).map_init(Vec::new, search).collect();
        Ok(found?.concat())
    }
}
