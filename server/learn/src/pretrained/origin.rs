//! Where a pretrained model's files are, and the pin by which a classifier knows them again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use r2a_files as files;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Precision;
use super::hub::Repository;
use crate::progress::Progress;

/// Exactly which files of a pretrained model a classifier needs, and how it runs them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// A name on the hub, or a folder's whole path.
    pub name: String,
    /// The hub's commit. A folder has none.
    pub revision: Option<String>,
    /// Of each file that was read.
    pub sha256: BTreeMap<String, String>,
    /// What the model reads before each sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    #[serde(default = "before_format_7")]
    pub precision: Precision,
}

fn before_format_7() -> Precision {
    Precision::Float32
}

impl Pin {
    /// What `--pretrained` takes for this very model.
    pub fn model(&self) -> String {
        self.revision.as_ref().map_or(self.name.clone(), |revision| format!("{}@{revision}", self.name))
    }
}

/// E5's model cards ask for this prefix where the vectors are a classifier's features. Its files do not say so,
/// and only its name tells it from BERT. The `instruct` variants take none before a document.
fn prefix_for(name: &str) -> &'static str {
    let name = name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let has = |word| name.split(['-', '_']).any(|part| part == word);
    if has("e5") && !has("instruct") { "query: " } else { "" }
}

/// Reads a model's files, and pins each as it does.
pub struct Origin<'a> {
    pub pin: Pin,
    /// Whether the files must be those of `pin`.
    pinned: bool,
    hub: Option<Repository>,
    progress: &'a dyn Progress,
}

impl<'a> Origin<'a> {
    /// `model` is a folder, or a name on the hub, which may end in `@REVISION`.
    pub fn named(model: &str, progress: &'a dyn Progress) -> Result<Self> {
        let (name, revision): (String, _) = match Path::new(model) {
            folder if folder.is_dir() => (folder.canonicalize()?.to_string_lossy().into(), None),
            _ => model
                .split_once('@')
                .map_or((model.into(), Some("main".into())), |(name, at)| (name.into(), Some(at.into()))),
        };
        Self::new(
            Pin {
                prefix: prefix_for(&name).into(),
                name,
                revision,
                sha256: BTreeMap::new(),
                precision: Precision::Float32,
            },
            false,
            progress,
        )
    }

    pub fn pinned(pin: &Pin, progress: &'a dyn Progress) -> Result<Self> {
        Self::new(pin.clone(), true, progress)
    }

    fn new(pin: Pin, pinned: bool, progress: &'a dyn Progress) -> Result<Self> {
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match &pin.revision {
            None => ensure!(
                Path::new(&pin.name).is_dir(),
                "the folder is missing; put it back, or make that path a link to where it is now"
            ),
            Some(revision) => ensure!(
                pin.name.splitn(2, '/').chain(revision.split('/')).all(is_word),
                "it is neither a folder nor a name on the hub, such as owner/model"
            ),
        }
        let hub = pin.revision.as_ref().map(|_| Repository::new(&pin.name));
        Ok(Self { pin, pinned, hub, progress })
    }

    pub fn read(&mut self, file: &str) -> Result<Vec<u8>> {
        Ok(self.read_any(&[file])?.1)
    }

    /// What `work` makes of a large file, which is hashed meanwhile.
    pub fn read_with<T: Send>(
        &mut self,
        file: &str,
        work: impl FnOnce(&[u8]) -> Result<T> + Send,
    ) -> Result<T> {
        let (_, path) = self.find(&[file])?;
        let bytes = files::read(&path)?;
        let (made, hash) = rayon::join(|| work(&bytes), || Sha256::digest(&bytes));
        self.check(file, &path, &hash)?;
        made
    }

    /// The first of `files` that the model has.
    pub fn read_any<'f>(&mut self, files: &[&'f str]) -> Result<(&'f str, Vec<u8>)> {
        let (file, path) = self.find(files)?;
        let bytes = files::read(&path)?;
        self.check(file, &path, &Sha256::digest(&bytes))?;
        Ok((file, bytes))
    }

    /// Where a file is, if it needs no download.
    pub fn at_hand(&self, file: &str) -> Option<PathBuf> {
        match self.hub.as_ref().zip(self.pin.revision.as_ref()) {
            Some((hub, revision)) => hub.cached(revision, file),
            None => Some(Path::new(&self.pin.name).join(file)).filter(|path| path.is_file()),
        }
    }

    /// One that is at hand goes before one that would be downloaded.
    fn find<'f>(&self, files: &[&'f str]) -> Result<(&'f str, PathBuf)> {
        let wanted =
            || files.iter().copied().filter(|&file| !self.pinned || self.pin.sha256.contains_key(file));
        let revision = self.pin.revision.as_deref().unwrap_or_default();
        let mut found = wanted().find_map(|file| Some((file, self.at_hand(file)?)));
        if let (None, Some(hub)) = (&found, &self.hub) {
            let download = |file| {
                Some(hub.download(revision, file, self.progress).transpose()?.map(|path| (file, path)))
            };
            found = wanted().find_map(download).transpose()?;
        }
        found.with_context(|| format!("it has no {}", files.join(" or ")))
    }

    /// Pins a file, or refuses it if the pin has another.
    fn check(&mut self, file: &str, path: &Path, hash: &[u8]) -> Result<()> {
        let hash = hex::encode(hash);
        ensure!(
            *self.pin.sha256.entry(file.into()).or_insert(hash.clone()) == hash,
            "{} has changed since the classifier was fitted; put the earlier file back, or fit again",
            path.display()
        );
        // The cache keeps a file in a folder named for its commit, and every later file is to be of that one.
        if let (Some(revision), Some(commit)) =
            (&mut self.pin.revision, path.parent().and_then(Path::file_name))
        {
            *revision = commit.to_string_lossy().into();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_e5_has_a_prefix() {
        for name in ["intfloat/e5-small-v2", "intfloat/multilingual-e5-base", "/models/E5_large"] {
            assert_eq!(prefix_for(name), "query: ", "{name}");
        }
        for name in ["e5/bert", "lab/base5", "/snapshots/e5b3", "intfloat/multilingual-e5-large-instruct"] {
            assert_eq!(prefix_for(name), "", "{name}");
        }
    }
}
