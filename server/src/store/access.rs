//! Tokens: the owner's, invites and workers'. Each is 192 random bits, and only its SHA-256 is stored.

use r2a_shared::api::Invite;
use sha2::{Digest, Sha256};
use sqlx::{Any, AnyConnection, Transaction};

use super::{Error, Project, Result, Store, random_hex};

/// Whom a worker's token stands for.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Worker {
    pub project: i64,
    /// The key of the person within the project.
    pub worker: String,
    pub batch: String,
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub(super) async fn issue(
    connection: &mut AnyConnection,
    kind: &str,
    project: Option<i64>,
    batch: Option<&str>,
) -> Result<String> {
    let token = random_hex::<24>();
    sqlx::query("INSERT INTO tokens (hash, kind, project, batch) VALUES ($1, $2, $3, $4)")
        .bind(hash(&token))
        .bind(kind)
        .bind(project)
        .bind(batch)
        .execute(connection)
        .await?;
    Ok(token)
}

async fn replace_owner(mut transaction: Transaction<'_, Any>) -> Result<String> {
    sqlx::query("DELETE FROM tokens WHERE kind = 'owner'").execute(&mut *transaction).await?;
    let token = issue(&mut transaction, "owner", None, None).await?;
    transaction.commit().await?;
    Ok(token)
}

impl Store {
    /// Of servers that start together on a new database, one gets it.
    pub async fn first_owner_token(&self) -> Result<Option<String>> {
        const OWNER: &str = "SELECT hash FROM tokens WHERE batch IS NULL AND kind = 'owner'";
        if sqlx::query(OWNER).fetch_optional(&self.readers).await?.is_some() {
            return Ok(None);
        }
        let mut transaction = self.lock_owner().await?;
        if sqlx::query(OWNER).fetch_optional(&mut *transaction).await?.is_some() {
            return Ok(None);
        }
        replace_owner(transaction).await.map(Some)
    }

    /// Revokes any earlier one.
    pub async fn new_owner_token(&self) -> Result<String> {
        replace_owner(self.lock_owner().await?).await
    }

    async fn lock_owner(&self) -> Result<Transaction<'static, Any>> {
        let begin = self.engine.either("BEGIN IMMEDIATE", "BEGIN; SELECT 1 FROM pg_advisory_xact_lock(1)");
        Ok(self.writers.begin_with(begin).await?)
    }

    pub async fn check_owner(&self, token: &str) -> Result<()> {
        let kind =
            sqlx::query_scalar::<_, String>("SELECT kind FROM tokens WHERE hash = $1").bind(hash(token));
        match kind.fetch_optional(&self.readers).await?.as_deref() {
            Some("owner") => Ok(()),
            Some(_) => Err(Error::Forbidden("this needs the owner's token")),
            None => {
                Err(Error::Unauthorized("the token is not the owner's; `r2a owner-token` makes a new one"))
            }
        }
    }

    pub async fn new_invite(&self, project: &Project) -> Result<Invite> {
        let mut lock = self.lock(project.id).await?;
        let invite = issue(lock.connection(), "invite", Some(project.id), None).await?;
        lock.commit().await?;
        Ok(Invite { url: project.settings.link(&invite), invite })
    }

    /// Workers who have come in keep their tokens.
    pub async fn revoke_invites(&self, project: &Project) -> Result<()> {
        let revoked =
            sqlx::query("DELETE FROM tokens WHERE kind = 'invite' AND project = $1").bind(project.id);
        revoked.execute(&self.writers).await?;
        Ok(())
    }

    pub async fn invited_to(&self, invite: &str) -> Result<Project> {
        sqlx::query_as(
            "SELECT projects.* FROM tokens JOIN projects ON projects.id = tokens.project
             WHERE hash = $1 AND kind = 'invite'",
        )
        .bind(hash(invite.trim()))
        .fetch_optional(&self.readers)
        .await?
        .ok_or(Error::Unauthorized("this invite is not valid: its link is incomplete, or has been withdrawn"))
    }

    pub async fn worker(&self, token: &str) -> Result<Worker> {
        sqlx::query_as(
            "SELECT batches.project, worker, batch FROM tokens JOIN batches ON batches.id = tokens.batch
             WHERE hash = $1",
        )
        .bind(hash(token))
        .fetch_optional(&self.readers)
        .await?
        .ok_or(Error::Unauthorized(
            "the token is not a worker's, or has been revoked, or its study has been deleted",
        ))
    }
}
