use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use etcetera::BaseStrategy;
use r2a_store::{Store, make_private_folder};
use sha2::{Digest, Sha256};

use crate::jobs::VectorFolders;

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
        let (store, notes) = self.open_with_notes().await?;
        notes.iter().for_each(|note| note!("{note}"));
        Ok(store)
    }

    pub async fn open_with_notes(&self) -> Result<(Store, Vec<String>)> {
        Store::open(&self.url_to_make()?, &self.directory()?).await
    }

    pub async fn open_existing(&self) -> Result<Store> {
        self.existing_url()?;
        self.open().await
    }

    /// It works on a full or read-only disk too, through a copy in `scratch`.
    pub async fn open_to_read(&self, scratch: &Path) -> Result<Store> {
        Store::open_to_read(&self.existing_url()?, scratch).await
    }

    /// For a command that would seem to succeed on a mistyped path.
    pub fn existing_url(&self) -> Result<String> {
        if let Some(file) = self.missing_file()? {
            bail!(
                "there is no database at {}; `r2a serve` or `r2a project create` makes one",
                file.display()
            );
        }
        self.url()
    }

    /// Makes the data directory, if the database is to be in it.
    pub fn url_to_make(&self) -> Result<String> {
        if self.database.is_none() {
            self.made_directory()?;
        }
        self.url()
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

    pub fn vector_folders(&self, store: &Store) -> Result<VectorFolders> {
        Ok(VectorFolders(self.job_folders(store)?.with_extension("vectors")))
    }

    fn url(&self) -> Result<String> {
        self.database.clone().map_or_else(|| Store::url_in(&self.directory()?), Ok)
    }

    pub fn directory(&self) -> Result<PathBuf> {
        let usual = || Ok(etcetera::choose_base_strategy()?.data_dir().join("r2a"));
        let directory: Result<_> = self.data_dir.clone().map_or_else(usual, Ok);
        directory.context("there is no home folder; give --data-dir")
    }

    fn made_directory(&self) -> Result<PathBuf> {
        let directory = self.directory()?;
        make_private_folder(&directory)?;
        Ok(directory)
    }
}
