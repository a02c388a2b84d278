use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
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
    pub async fn open(&self) -> Result<Store> {
        match &self.database {
            Some(url) => Store::open(url).await,
            None => Store::open(&Store::url_in(&self.directory()?)?).await,
        }
    }

    /// Each database has its own, since a runner clears it of the jobs that it does not know.
    pub fn job_folders(&self, store: &Store) -> Result<PathBuf> {
        Ok(match store.file() {
            Some(file) => file.with_added_extension("jobs"),
            None => self.directory()?.join(hex::encode(&Sha256::digest(store.name())[..4]) + ".jobs"),
        })
    }

    /// Made, if need be, for this user alone.
    fn directory(&self) -> Result<PathBuf> {
        let directory = match &self.data_dir {
            Some(directory) => directory.clone(),
            None => {
                let home =
                    etcetera::choose_base_strategy().context("there is no home folder; give --data-dir")?;
                home.data_dir().join("r2a")
            }
        };
        DirBuilder::new()
            .mode(0o700)
            .recursive(true)
            .create(&directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        Ok(directory)
    }
}
