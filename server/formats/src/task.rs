//! Finds a task's training, dev and test rows, in our layout or the papers'.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use r2a_files::{entries, folder_of};

use super::lines::plain_name;
use super::{Row, Warnings, bao, read_rows, zaidan};

/// One of a task's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Train,
    Dev,
    Test,
    /// Many more rows with labels alone, for oracle attention and learning curves.
    Large,
}

impl Split {
    fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Dev => "dev",
            Self::Test => "test",
            Self::Large => "large",
        }
    }
}

/// A folder, or the start of some file names, as `target/beer0` is of `target/beer0.train`.
pub struct TaskFiles {
    path: PathBuf,
    pub name: String,
}

impl TaskFiles {
    pub fn open(path: &Path) -> Result<Self> {
        let named = if path.is_dir() { path.canonicalize()? } else { path.into() };
        let name = named.file_name().unwrap_or_default().to_string_lossy().into();
        let task = Self { path: path.into(), name };
        ensure!(
            !path.is_file(),
            "{} is a file, and a task is a folder or the start of its files' names, as target/beer0 is of target/beer0.train",
            path.display()
        );
        ensure!(
            path.is_dir() || task.file(Split::Train)?.is_some(),
            "{0} is not a folder, and there is no {0}.train",
            path.display()
        );
        Ok(task)
    }

    /// The task that this training file belongs to, if it is named as one of a task's files.
    pub fn around(train: &Path) -> Option<Self> {
        let path = match bao::File::named(train) {
            Some(_) => train.with_file_name(train.file_prefix()?),
            None => (plain_name(train) == "train.jsonl").then(|| folder_of(train).into())?,
        };
        Self::open(&path).ok()
    }

    /// The split's file, whatever the case of its name, and gzipped or not.
    pub fn file(&self, split: Split) -> Result<Option<PathBuf>> {
        if self.path.is_dir() {
            return find(&self.path, &format!("{}.jsonl", split.name()));
        }
        let folder = folder_of(&self.path);
        let task = self.name.to_lowercase();
        let (folder, endings): (_, &[_]) = match split {
            Split::Train => (folder.into(), &["pred_att.gold_att.train", "train", "train.txt"]),
            Split::Dev => (folder.into(), &["dev", "heldout.txt"]),
            Split::Test => (folder.into(), &["test"]),
            Split::Large => (folder.join("../oracle"), &["train"]),
        };
        endings.iter().find_map(|ending| find(&folder, &format!("{task}.{ending}")).transpose()).transpose()
    }

    pub fn rows(&self, split: Split, warnings: &Warnings) -> Result<Option<Vec<Row>>> {
        if !zaidan::is_corpus(&self.path) {
            return self.file(split)?.map(|file| read_rows(&file, warnings)).transpose();
        }
        let folds = match split {
            Split::Train => 0..=7,
            Split::Dev => 8..=8,
            Split::Test => 9..=9,
            Split::Large => return Ok(None),
        };
        zaidan::read(&self.path, folds).map(Some)
    }

    pub fn required_rows(&self, split: Split, warnings: &Warnings) -> Result<Vec<Row>> {
        let ending = if self.path.is_dir() { ".jsonl" } else { " file" };
        self.rows(split, warnings)?
            .with_context(|| format!("{} has no {}{ending}", self.path.display(), split.name()))
    }
}

fn find(folder: &Path, name: &str) -> Result<Option<PathBuf>> {
    let mut found = if folder.is_dir() { entries(folder)? } else { Vec::new() };
    found.retain(|entry| plain_name(entry) == name);
    ensure!(found.len() < 2, "{} has more than one {name} file; keep one", folder.display());
    Ok(found.pop())
}
