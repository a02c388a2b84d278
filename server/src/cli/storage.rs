use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use etcetera::BaseStrategy;

use crate::store::Store;

#[derive(Args)]
pub struct Storage {
    /// Where projects are kept [default: ~/.local/share/r2a]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The database, as sqlite://PATH [default: r2a.sqlite in the data directory]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
}

impl Storage {
    pub async fn open(&self) -> Result<Store> {
        let url = match (&self.database, &self.data_dir) {
            (Some(url), _) => url.clone(),
            (None, Some(directory)) => Store::url_in(directory)?,
            (None, None) => {
                let home =
                    etcetera::choose_base_strategy().context("there is no home folder; give --data-dir")?;
                Store::url_in(&home.data_dir().join("r2a"))?
            }
        };
        Store::open(&url).await
    }
}
