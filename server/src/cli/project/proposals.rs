//! Importing, listing and removing other models' labels.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use r2a_formats::{Needs, ReadOptions, Warnings};
use r2a_shared::api::ImportedProposals;
use r2a_store::{Project, ProposalOptions, Store};

use crate::advice;
use crate::cli::print_line;

#[derive(Args)]
pub struct Propose {
    /// Rows with a text that the project has, a label, and any confidence and quotations; or - for standard input
    file: PathBuf,
    #[command(flatten)]
    options: ProposalOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Propose {
    pub async fn run(self, store: &Store, project: &Project) -> Result<()> {
        let warnings = Warnings::default();
        let rows = self.reading.for_proposals().open(&self.file, Needs::Labels, &warnings)?;
        let (rows, proposals) = store.import_proposals(project, rows, &self.options, &warnings).await?;
        let warnings = advice::warnings(&warnings);
        warnings.iter().for_each(|warning| note!("warning: {warning}"));
        print_line(&ImportedProposals { rows, proposals, warnings })
    }
}

#[derive(Args)]
pub struct Proposals {
    /// First remove all of this proposer's. Your reviews of them stay
    #[arg(long, value_name = "PROPOSER")]
    remove: Option<String>,
}

impl Proposals {
    pub async fn run(self, store: &Store, project: &Project) -> Result<()> {
        if let Some(proposer) = self.remove {
            note!("Proposals removed: {}", store.remove_proposals(project, &proposer).await?);
        }
        store.proposers(project).await?.iter().try_for_each(print_line)
    }
}
