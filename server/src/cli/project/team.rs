//! Making, listing and revoking a project's named tokens.

use anyhow::Result;
use clap::Args;
use r2a_shared::api::{Member, MemberToken, Role};
use r2a_store::{Project, Store};

use super::one_of;
use crate::cli::address::Address;
use crate::cli::print_line;

#[derive(Args)]
pub struct Team {
    /// Print a new token, and for a person a link, under this name
    #[arg(long, value_name = "WHO")]
    add: Option<String>,
    /// A viewer reads, a reviewer also settles and annotates, and a predictor only asks for predictions [default: viewer]
    #[arg(long, requires = "add", value_parser = one_of(Role::GIVEN, Role::name))]
    role: Option<Role>,
    /// First revoke the token of this name
    #[arg(long, value_name = "WHO")]
    revoke: Option<String>,
    #[command(flatten)]
    address: Address,
}

impl Team {
    pub async fn run(self, store: &Store, project: &Project) -> Result<()> {
        if let Some(name) = self.revoke {
            store.revoke_member(project, &name).await?;
        }
        let Some(name) = self.add else {
            return store.members(project).await?.iter().try_for_each(print_line);
        };
        let made =
            store.add_member(project, &Member { name, role: self.role.unwrap_or(Role::Viewer) }).await?;
        print_line(&MemberToken { url: made.url.map(|url| self.address.link(&url)), token: made.token })
    }
}
