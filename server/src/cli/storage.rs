use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use crate::store::Store;

#[derive(Args)]
pub struct Storage {
    /// Where projects are kept [default: ~/.local/share/r2a]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The database, as sqlite://PATH or postgres://USER@HOST/NAME [default: r2a.sqlite in the data directory]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
}

impl Storage {
    /// Makes the database if there is none.
    pub async fn open(&self) -> Result<Store> {
        if self.database.is_none() {
            self.made_directory()?;
        }
        Store::open(&self.url()?).await
    }

    /// For a command that would seem to succeed on a mistyped path.
    pub async fn open_existing(&self) -> Result<Store> {
        match self.missing_file()? {
            Some(file) => {
                bail!(
                    "there is no database at {}; `r2a serve` or `r2a project create` makes one",
                    file.display()
                )
            }
            None => self.open().await,
        }
    }

    pub fn missing_file(&self) -> Result<Option<PathBuf>> {
        Store::missing_file(&self.url()?)
    }

    /// Each database has its own, since a runner clears it of the jobs that it does not know.
    pub fn job_folders(&self, store: &Store) -> Result<PathBuf> {
        Ok(match store.file() {
            Some(file) => file.with_added_extension("jobs"),
            None => self.made_directory()?.join(hex::encode(&Sha256::digest(store.name())[..4]) + ".jobs"),
        })
    }

    fn url(&self) -> Result<String> {
        self.database.clone().map_or_else(|| Store::url_in(&self.directory()?), Ok)
    }

    fn directory(&self) -> Result<PathBuf> {
        let usual = || Ok(etcetera::choose_base_strategy()?.data_dir().join("r2a"));
        let directory: Result<_> = self.data_dir.clone().map_or_else(usual, Ok);
        directory.context("there is no home folder; give --data-dir")
    }

    /// For this user alone.
    fn made_directory(&self) -> Result<PathBuf> {
        let directory = self.directory()?;
        DirBuilder::new()
            .mode(0o700)
            .recursive(true)
            .create(&directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        Ok(directory)
    }
}
