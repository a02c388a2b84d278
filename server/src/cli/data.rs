use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use r2a_learn::restaurants;
use serde_json::json;

use super::print_line;
use super::terminal::Terminal;

#[derive(Subcommand)]
pub enum Corpus {
    /// The CEBaB reviews (CC BY 4.0), as food, service, ambiance and noise tasks
    Restaurants {
        /// Where the four task folders go
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// A mirror of CEBaB-v1.1.zip
        #[arg(long, default_value = restaurants::URL)]
        url: String,
    },
}

impl Corpus {
    pub fn run(self) -> Result<()> {
        let Self::Restaurants { out, url } = self;
        let folders = restaurants::fetch(&url, restaurants::SHA256, &out, &Terminal::default())?;
        print_line(
            &json!({"sources": folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>()}),
        )
    }
}
