mod figures;
mod proposals;
mod settings;
mod sheet;
mod team;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand};
use r2a_formats::{Needs, ReadOptions, Warnings};
use r2a_shared::api::{Imported, Invite, ItemKind, SettingsPatch, Withdrawal};
use r2a_store::{self as store, Exported, ImportOptions, Store, Time};
use settings::{Changes, warn_of_gaps};

use super::address::Address;
use super::output::Output;
use super::storage::Storage;
use super::{print, print_line};
use crate::advice;

#[derive(Args)]
pub struct Project {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    storage: Storage,
}

#[derive(Subcommand)]
enum Action {
    /// Make a project, and print its invite
    #[command(group(ArgGroup::new("questions").args(["labels", "codebook"]).required(true)))]
    Create {
        name: String,
        #[command(flatten)]
        changes: Changes,
        #[command(flatten)]
        address: Address,
    },
    /// Change a project's settings
    Set {
        name: String,
        #[command(flatten)]
        changes: Changes,
    },
    /// Print each project's settings and size
    List,
    /// Print a project's codebook, as a file that --codebook takes
    Codebook { name: String },
    /// Add a file's texts. A row with a label and an annotator is an annotation too
    Import {
        name: String,
        /// The file to read, an ERASER folder, or - for standard input
        file: PathBuf,
        /// What the rows are for. A gold or practice row's label and highlights are its right answer
        #[arg(long = "as", default_value = "work", value_parser = one_of(ItemKind::ALL, ItemKind::name))]
        kind: ItemKind,
        /// Whose annotations the rows are that have a label and no annotator
        #[arg(long, value_name = "NAME")]
        annotator: Option<String>,
        /// Make no item of a row with no text, and do not count it as a fault. The sheet keeps it
        #[arg(long)]
        skip_empty: bool,
        #[command(flatten)]
        reading: ReadOptions,
    },
    /// Import a file's labels as another model's proposals, which are scored and reviewed, and never trained on
    Propose {
        name: String,
        #[command(flatten)]
        propose: proposals::Propose,
    },
    /// Print how many texts each proposer has labelled
    Proposals {
        name: String,
        #[command(flatten)]
        proposals: proposals::Proposals,
    },
    /// Say whose the imported labels are that have no annotator, which makes them annotations
    Attribute {
        name: String,
        #[arg(long, value_name = "NAME")]
        annotator: String,
    },
    /// Remove items that no annotator has had and that have no annotation
    Withdraw {
        name: String,
        #[arg(value_parser = one_of(ItemKind::ALL, ItemKind::name))]
        kind: ItemKind,
        /// One item [default: all of that kind]
        #[arg(long)]
        id: Option<String>,
    },
    /// Print each file of texts that has been imported
    Uploads { name: String },
    /// Remove one upload's rows, the answers that only it has, and its items that are then unused
    Undo {
        name: String,
        /// Its id, which `uploads` prints
        upload: i64,
    },
    /// Write every imported row with its own columns, and each question's answer, source, confidence and evidence
    Sheet {
        name: String,
        #[command(flatten)]
        sheet: sheet::Sheet,
    },
    /// Write a row for each answer
    Export {
        name: String,
        #[arg(long, value_enum, default_value_t)]
        rows: Exported,
        #[command(flatten)]
        output: Output,
    },
    /// Print one more invite
    Invite {
        name: String,
        /// Make it this annotator's personal link, with which they can carry on from any device
        #[arg(long, value_name = "ID")]
        worker: Option<String>,
        #[command(flatten)]
        address: Address,
    },
    /// Print who has a token for this project, or add or revoke one
    Team {
        name: String,
        #[command(flatten)]
        team: team::Team,
    },
    /// Print each annotator, with how much they have done and their completion code
    Workers { name: String },
    /// Print each consent text that the project has had, with those who agreed to it
    Consents { name: String },
    /// Print the console's figures: progress, agreement and each annotator's. With --out, write the study's report
    Report {
        name: String,
        #[command(flatten)]
        report: figures::Report,
    },
    /// Print each question's random sample, and how the latest classifier does on it
    Figures { name: String },
    /// Print each label's share of the rows, from the random sample
    Shares {
        name: String,
        #[command(flatten)]
        shares: figures::Shares,
    },
    /// Say that the annotations imported so far are of a random sample of the project's texts
    DeclareSample {
        name: String,
        /// Take that back
        #[arg(long)]
        withdraw: bool,
    },
    /// Withdraw the invites, or shut an annotator out. No work is deleted
    #[command(group(ArgGroup::new("whom").required(true).multiple(true)))]
    Revoke {
        name: String,
        /// Every invite. Annotators who have come in carry on
        #[arg(long, group = "whom")]
        invites: bool,
        #[arg(long, group = "whom", value_name = "ID")]
        worker: Option<String>,
    },
}

/// A parser for an enum of the shared crate, which does not know of clap.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name))
        .map(move |given| all.into_iter().find(|&each| name(each) == given).expect("clap has checked it"))
}

fn print_invite(address: &Address, invite: Invite) -> Result<()> {
    print_line(&Invite { url: address.link(&invite.url), ..invite })
}

fn print_imported(imported: &Imported) -> Result<()> {
    imported.warnings.iter().for_each(|warning| note!("warning: {warning}"));
    if imported.unattributed_labels > 0 {
        note!(
            "Labels without an annotator are kept with their texts. They are neither trained on nor counted until \
             `r2a project attribute` says whose they are."
        );
    }
    print_line(imported)
}

/// The same command again finds the project that it made.
async fn create(store: &Store, name: &str, patch: &SettingsPatch) -> Result<store::Project> {
    match store.create_project(name, patch, Time::now()).await {
        Err(conflict @ store::Error::Conflict(_)) => {
            let project = store.project(name).await?;
            if !Store::has_settings(&project, patch) {
                return Err(conflict.into());
            }
            note!("The project is there already, with these settings. This is one more invite to it.");
            Ok(project)
        }
        created => Ok(created?),
    }
}

impl Project {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let store = match &self.action {
            Action::Create { .. } => self.storage.open().await?,
            Action::Export { output, .. } => self.storage.open_to_read(&output.scratch_folder()).await?,
            Action::Sheet { sheet, .. } => self.storage.open_to_read(&sheet.scratch_folder()).await?,
            Action::List
            | Action::Codebook { .. }
            | Action::Uploads { .. }
            | Action::Workers { .. }
            | Action::Consents { .. }
            | Action::Figures { .. }
            | Action::Shares { .. }
            | Action::Report { .. } => self.storage.open_to_read(&std::env::temp_dir()).await?,
            _ => self.storage.open_existing().await?,
        };
        let removes_texts = matches!(self.action, Action::Withdraw { .. } | Action::Undo { .. });
        let mut outcome = self.action.run(&store).await;
        // No server may be running to do it.
        if removes_texts && outcome.is_ok() {
            outcome = self.storage.vector_folders(&store)?.sweep(&store).await;
        }
        store.close().await;
        outcome
    }
}

impl Action {
    async fn run(self, store: &Store) -> Result<()> {
        match self {
            Self::Create { name, changes, address } => {
                let project = create(store, &name, &changes.into_patch()?).await?;
                warn_of_gaps(&project.settings);
                print_invite(&address, store.new_invite(&project).await?)
            }
            Self::Set { name, changes } => {
                let project =
                    store.change_settings(&store.project(&name).await?, &changes.into_patch()?).await?;
                warn_of_gaps(&project.settings);
                print_line(&store.summary(project).await?)
            }
            Self::List => {
                for project in store.projects().await? {
                    print_line(&store.summary(project).await?)?;
                }
                Ok(())
            }
            Self::Codebook { name } => {
                print(&format!("{}\n", serde_json::to_string_pretty(store.project(&name).await?.codebook())?))
            }
            Self::Import { name, file, kind, annotator, skip_empty, reading } => {
                let project = store.project(&name).await?;
                let warnings = Warnings::default();
                let rows = reading.keeping_cells().open(&file, Needs::Labels, &warnings)?;
                let importing = ImportOptions { kind, annotator, skip_empty };
                let added = store.import(&project, rows, &importing, &warnings, Time::now()).await?;
                print_imported(&advice::imported(added, &warnings))
            }
            Self::Propose { name, propose } => propose.run(store, &store.project(&name).await?).await,
            Self::Proposals { name, proposals } => proposals.run(store, &store.project(&name).await?).await,
            Self::Attribute { name, annotator } => {
                let warnings = Warnings::default();
                let project = store.project(&name).await?;
                let added = store.attribute_labels(&project, &annotator, &warnings, Time::now()).await?;
                print_imported(&advice::imported(added, &warnings))
            }
            Self::Withdraw { name, kind, id } => {
                print_line(&store.withdraw(&store.project(&name).await?, &Withdrawal { kind, id }).await?)
            }
            Self::Uploads { name } => {
                store.uploads(&store.project(&name).await?).await?.iter().try_for_each(print_line)
            }
            Self::Undo { name, upload } => {
                print_line(&store.undo_upload(&store.project(&name).await?, upload).await?)
            }
            Self::Sheet { name, sheet } => sheet.run(store, &store.project(&name).await?).await,
            Self::Export { name, rows, output } => {
                let project = store.project(&name).await?;
                let mut destination = output.open(store.file())?;
                if store.export_with_columns(&project, rows, |row| Ok(destination.write(row)?)).await? == 0 {
                    let has_labels = store.summary(project).await?.unattributed_labels > 0;
                    let advice = if has_labels {
                        "; `r2a project attribute` makes annotations of its imported labels"
                    } else {
                        ""
                    };
                    note!("warning: the project has no such rows yet{advice}");
                }
                destination.finish()
            }
            Self::Invite { name, worker, address } => {
                let project = store.project(&name).await?;
                let invite = match worker {
                    Some(worker) => store.personal_link(&project, &worker, Time::now()).await?,
                    None => store.new_invite(&project).await?,
                };
                print_invite(&address, invite)
            }
            Self::Team { name, team } => team.run(store, &store.project(&name).await?).await,
            Self::Consents { name } => {
                store.consent_records(&store.project(&name).await?).await?.iter().try_for_each(print_line)
            }
            Self::Workers { name } => {
                store.annotators(&store.project(&name).await?).await?.iter().try_for_each(print_line)
            }
            Self::Report { name, report } => report.run(store, &store.project(&name).await?).await,
            Self::Figures { name } => figures::print_figures(store, &store.project(&name).await?).await,
            Self::Shares { name, shares } => shares.run(store, &store.project(&name).await?).await,
            Self::DeclareSample { name, withdraw } => {
                Ok(store.declare_sample(&store.project(&name).await?, !withdraw).await?)
            }
            Self::Revoke { name, invites, worker } => {
                let project = store.project(&name).await?;
                if let Some(worker) = worker {
                    store.revoke_annotator(&project, &worker).await?;
                }
                if invites {
                    store.revoke_invites(&project).await?;
                }
                Ok(())
            }
        }
    }
}
