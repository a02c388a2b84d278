use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::print_line;
use super::storage::Storage;

#[derive(Args)]
pub struct Backup {
    /// A file that does not exist yet
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

#[derive(Args)]
pub struct Restore {
    /// A file from `r2a backup`, or an installation's r2a.sqlite
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

impl Backup {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let store = self.storage.open_existing().await?;
        let copied = store.back_up(&self.file).await;
        if copied.as_ref().is_ok_and(|copied| copied["projects"] == 0) {
            eprintln!("warning: the database {} has no projects", store.name());
        }
        store.close().await;
        print_line(&copied.with_context(|| format!("cannot back up to {}", self.file.display()))?)
    }
}

impl Restore {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let store = self.storage.open().await?;
        let copied = store.restore(&self.file).await;
        if copied.as_ref().is_ok_and(|copied| copied["projects"] == 0) {
            eprintln!("warning: {} has no projects", self.file.display());
        }
        store.close().await;
        print_line(&copied.with_context(|| format!("cannot restore {}", self.file.display()))?)
    }
}
