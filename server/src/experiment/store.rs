//! Finished work, kept under a hash of all that decides it. That is how a run resumes, and how
//! experiments share their bundles and fits.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use r2a_files as files;
use r2a_learn::fingerprint;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Raise it when a change to learning makes the stored results stale. They are then computed again.
const VERSION: u32 = 7;

pub struct Store(PathBuf);

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self(folder.into()))
    }

    pub fn path(&self, key: &impl Serialize, extension: &str) -> PathBuf {
        self.0.join(&fingerprint(&(VERSION, key))[..24]).with_extension(extension)
    }

    /// What is stored under `key`, or else what `compute` gives, which is then stored.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = self.path(key, "json");
        if path.exists() {
            return serde_json::from_slice(&files::read(&path)?).with_context(|| {
                format!("{} is damaged; delete it, and it will be computed again", path.display())
            });
        }
        let result = compute()?;
        files::write_whole(&path, &serde_json::to_vec(&result)?)?;
        Ok(result)
    }
}
