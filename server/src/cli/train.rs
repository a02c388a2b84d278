use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_shared::bundle::BundleInfo;

use super::terminal::Terminal;
use super::{Computing, print_line};
use crate::files;
use crate::recipe::Recipe;

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    recipe: Recipe,
    /// The bundle to write. An interrupted run resumes from BUNDLE.checkpoint
    #[arg(long, value_name = "BUNDLE")]
    out: PathBuf,
    #[command(flatten)]
    computing: Computing,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let ingredients = self.recipe.read()?;
        files::check_archive_output::<BundleInfo>(&self.out, &ingredients.files)?;
        let compute = self.computing.open()?;
        let bundle = ingredients.train(&self.out, &compute, self.computing.seed, &Terminal::default())?;
        print_line(&bundle.info)
    }
}
