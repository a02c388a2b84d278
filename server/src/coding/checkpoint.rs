//! The predictions that a long run has made, so that one which was killed can carry on.
//!
//! After its header, the file has a line for each batch: a hash of the classifier and the texts, and the predictions.
//! It is only a cache. From the first line that is damaged or of other work, the rest is dropped.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use r2a_learn::progress::Progress;
use r2a_learn::{ClassifierSet, fingerprint};
use serde::Serialize;
use serde::de::DeserializeOwned;

const HEADER: &str = "r2a predictions, version 1\n";

/// The default one keeps nothing.
#[derive(Default)]
pub struct Checkpoint {
    path: Option<PathBuf>,
    key: String,
    file: Option<File>,
    /// The lines of an earlier run that have not been used yet.
    earlier: Option<BufReader<File>>,
    /// Where the next line goes.
    end: u64,
    /// The latest batch's line. It waits for the next batch, so that a short run makes no file.
    waiting: Option<String>,
}

impl Checkpoint {
    /// The one for a run that writes `out`, if that is a file and anything is predicted.
    pub fn beside(out: Option<&Path>, classifier: Option<&ClassifierSet>) -> Result<Self> {
        let Some((out, classifier)) = out.zip(classifier) else { return Ok(Self::default()) };
        Self::open(r2a_files::with_suffix(out, ".checkpoint"), &classifier.hashes)
    }

    fn open(path: PathBuf, key: &impl Serialize) -> Result<Self> {
        let key = fingerprint(&(env!("CARGO_PKG_VERSION"), key));
        let mut checkpoint = Self { path: Some(path.clone()), key, ..Self::default() };
        if path.exists() {
            let mut earlier =
                BufReader::new(File::open(&path).with_context(|| r2a_files::cannot_read(&path))?);
            let mut header = Vec::new();
            earlier.by_ref().take(HEADER.len() as u64).read_to_end(&mut header)?;
            ensure!(
                HEADER.as_bytes().starts_with(&header),
                "{} is in the way of this run's checkpoint; move it, or write to another name",
                path.display()
            );
            checkpoint.file = Some(locked(&path)?);
            (checkpoint.earlier, checkpoint.end) = (Some(earlier), HEADER.len() as u64);
        }
        Ok(checkpoint)
    }

    /// Says nothing while every batch has come from an earlier run, which would make the time left look too short.
    pub fn report(&self, step: usize, progress: &dyn Progress) {
        if self.earlier.is_none() {
            progress.reached(step);
        }
    }

    /// What an earlier run made of the same `inputs` at this point, or else what `work` makes.
    pub fn recall_or<T: Serialize + DeserializeOwned>(
        &mut self,
        inputs: &impl Serialize,
        progress: &dyn Progress,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(path) = self.path.clone() else { return work() };
        let hash = fingerprint(&(&self.key, inputs));
        let is_first = self.end == HEADER.len() as u64;
        if let Some(recalled) = self.recall(&hash) {
            if is_first {
                progress.note("Carrying on from where an earlier run stopped");
            }
            return Ok(recalled);
        }
        if is_first && self.earlier.is_some() {
            progress.note("Starting from the beginning: an earlier run's checkpoint has nothing of these texts and this classifier");
        }
        self.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let made = work()?;
        self.waiting = Some(format!("{hash}{}\n", serde_json::to_string(&made)?));
        Ok(made)
    }

    fn recall<T: DeserializeOwned>(&mut self, hash: &str) -> Option<T> {
        let mut line = String::new();
        self.earlier.as_mut()?.read_line(&mut line).ok()?;
        let recalled = serde_json::from_str(line.strip_prefix(hash)?.strip_suffix('\n')?).ok()?;
        self.end += line.len() as u64;
        Some(recalled)
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        if let Some((_, file)) = self.earlier.take().zip(self.file.as_ref()) {
            file.set_len(self.end)?;
        }
        let Some(line) = self.waiting.take() else { return Ok(()) };
        if self.file.is_none() {
            (self.file, self.end) = (Some(locked(path)?), HEADER.len() as u64);
        }
        self.file.iter().try_for_each(|file| file.write_all_at(line.as_bytes(), self.end))?;
        self.end += line.len() as u64;
        Ok(())
    }

    /// Deletes the file. Call it only after the output has been written.
    pub fn remove(&self) -> Result<()> {
        let Some((path, _)) = self.path.as_ref().zip(self.file.as_ref()) else { return Ok(()) };
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    }
}

fn locked(path: &Path) -> Result<File> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        "another run is writing {}",
        path.display()
    );
    file.write_all(HEADER.as_bytes())?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use r2a_learn::progress::Silent;

    use super::*;

    /// The batches that were worked out, not recalled.
    fn run(path: &Path, key: &str, batches: &[u32]) -> Vec<u32> {
        let mut checkpoint = Checkpoint::open(path.into(), &key).unwrap();
        let mut worked = Vec::new();
        for &batch in batches {
            let work = || {
                worked.push(batch);
                Ok(format!("{key}\n{batch}"))
            };
            assert_eq!(checkpoint.recall_or(&batch, &Silent, work).unwrap(), format!("{key}\n{batch}"));
        }
        worked
    }

    #[test]
    fn it_carries_on_until_the_texts_or_the_classifier_differ() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("checkpoint");
        run(path, "a", &[1]);
        assert!(!path.exists());
        assert_eq!(run(path, "a", &[1, 2, 3]), [1, 2, 3]);
        assert_eq!(run(path, "a", &[1, 2, 3, 4, 5]), [3, 4, 5]);
        assert_eq!(run(path, "a", &[1, 7, 3, 4]), [7, 3, 4]);
        assert_eq!(run(path, "a", &[1, 7, 3, 4]), [4]);
        assert_eq!(run(path, "b", &[1, 7, 3]), [1, 7, 3]);
    }

    #[test]
    fn a_file_that_is_cut_anywhere_gives_the_same_results_and_is_mended() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("checkpoint");
        run(path, "a", &[1, 2, 3]);
        let whole = fs::read(path).unwrap();
        for length in 0..whole.len() {
            fs::write(path, &whole[..length]).unwrap();
            assert!(run(path, "a", &[1, 2, 3]).contains(&2));
            assert_eq!(fs::read(path).unwrap(), whole);
        }
    }

    #[test]
    fn another_file_or_a_run_under_way_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("checkpoint");
        run(path, "a", &[1, 2]);
        let _under_way = Checkpoint::open(path.into(), &"a").unwrap();
        assert!(
            Checkpoint::open(path.into(), &"a").is_err_and(|error| error.to_string().contains("another run"))
        );
        fs::write(path, "my notes").unwrap();
        assert!(
            Checkpoint::open(path.into(), &"a").is_err_and(|error| error.to_string().contains("in the way"))
        );
        assert_eq!(fs::read(path).unwrap(), b"my notes");
    }
}
