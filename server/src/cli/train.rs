use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_learn::recipe::Recipe;
use r2a_shared::bundle::BundleInfo;

use super::terminal::Terminal;
use super::{Computing, print_line};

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
        let data = self.recipe.read(&Terminal::default())?;
        r2a_learn::model_file::check_archive_output::<BundleInfo>(&self.out, &data.files)?;
        let terminal = Terminal::default();
        let bundle = self
            .computing
            .run(&terminal, |compute| data.train(&self.out, &compute, self.computing.seed, &terminal))?;
        print_line(&bundle.info)
    }
}
