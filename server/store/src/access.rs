//! Tokens: the owner's, invites and annotators'. Each is 192 random bits, and only its SHA-256 is stored.

use r2a_shared::api::{AttentionGroup, Invite};
use sha2::{Digest, Sha256};
use sqlx::{Any, AnyConnection, Transaction};

use super::ids::BatchId;
use super::states::TokenKind;
use super::{Error, Project, ProjectId, Result, Store, Time, random_hex};

/// How long the link that a new server prints can be used.
const SIGN_IN_SECONDS: u32 = 3600;
const OWNER: &str = "SELECT hash FROM tokens WHERE batch IS NULL AND kind = 'owner'";

/// Whom an annotator's token stands for.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Annotator {
    pub project: ProjectId,
    /// The key of the person within the project.
    #[sqlx(rename = "worker")]
    pub annotator: String,
    pub(super) batch: BatchId,
    /// The token's hash, which tells one person's devices apart.
    pub(super) hash: String,
    guest: i64,
    declined: i64,
    in_live_group: i64,
}

impl Annotator {
    pub fn attention_group(&self) -> AttentionGroup {
        if self.in_live_group != 0 { AttentionGroup::Live } else { AttentionGroup::Off }
    }

    /// Whether they have shown no more than the name. A guest can carry on the work, but cannot change
    /// another device's answers, or have the code for work that others did.
    pub(super) fn is_guest(&self) -> bool {
        self.guest != 0
    }

    pub(super) fn has_declined(&self) -> bool {
        self.declined != 0
    }
}

pub(super) fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub(super) async fn issue(
    connection: &mut AnyConnection,
    kind: TokenKind,
    project: Option<ProjectId>,
    batch: Option<&BatchId>,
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
    for statement in ["DELETE FROM tokens WHERE kind = 'owner'", "DELETE FROM sign_ins"] {
        sqlx::query(statement).execute(&mut *transaction).await?;
    }
    let token = issue(&mut transaction, TokenKind::Owner, None, None).await?;
    transaction.commit().await?;
    Ok(token)
}

impl Store {
    /// While there is no owner's token: a code that can be exchanged for one. A server prints it, perhaps
    /// into a log, so it works once and not for long.
    pub async fn sign_in_code(&self, now: Time) -> Result<Option<String>> {
        if sqlx::query(OWNER).fetch_optional(&self.readers).await?.is_some() {
            return Ok(None);
        }
        let code = random_hex::<24>();
        let added = sqlx::query("INSERT INTO sign_ins (hash, expires_at) VALUES ($1, $2)");
        added.bind(hash(&code)).bind(now.after(SIGN_IN_SECONDS).0).execute(&self.writers).await?;
        Ok(Some(code))
    }

    /// Exchanges a code for the owner's token. Every other code ends with it.
    pub async fn sign_in(&self, code: &str, now: Time) -> Result<String> {
        const REFUSAL: Error = Error::SignInExpired;
        let valid = || {
            sqlx::query("SELECT hash FROM sign_ins WHERE hash = $1 AND expires_at > $2")
                .bind(hash(code))
                .bind(now.0)
        };
        // So that a wrong code never takes SQLite's one lock.
        valid().fetch_optional(&self.readers).await?.ok_or(REFUSAL)?;
        let mut transaction = self.lock_owner().await?;
        valid().fetch_optional(&mut *transaction).await?.ok_or(REFUSAL)?;
        // A restore may have brought one since the code was made.
        if sqlx::query(OWNER).fetch_optional(&mut *transaction).await?.is_some() {
            return Err(REFUSAL);
        }
        replace_owner(transaction).await
    }

    /// Revokes any earlier one.
    pub async fn new_owner_token(&self) -> Result<String> {
        replace_owner(self.lock_owner().await?).await
    }

    async fn lock_owner(&self) -> Result<Transaction<'static, Any>> {
        let begin = self.engine.either("BEGIN IMMEDIATE", "BEGIN; SELECT 1 FROM pg_advisory_xact_lock(1)");
        Ok(self.writers.begin_with(begin).await?)
    }

    pub async fn new_invite(&self, project: &Project) -> Result<Invite> {
        let mut lock = self.lock(project.id).await?;
        let invite = issue(lock.connection(), TokenKind::Invite, Some(project.id), None).await?;
        lock.commit().await?;
        Ok(Invite { url: project.settings.link(&invite), invite })
    }

    /// Annotators who have come in keep their tokens.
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

    /// Refuses all but the owner, and the invites and annotators of a project that has published this bundle.
    pub async fn check_bundle_reader(&self, model: &str, token: Option<&str>) -> Result<()> {
        let published = sqlx::query("SELECT id FROM projects WHERE model = $1 LIMIT 1").bind(model);
        if published.fetch_optional(&self.readers).await?.is_none() {
            return Err(Error::NotFound("no such bundle is published".into()));
        }
        let reader = sqlx::query(
            "SELECT hash FROM tokens LEFT JOIN projects ON projects.id = tokens.project
             WHERE hash = $1 AND (kind = 'owner' OR kind IN ('invite', 'worker') AND model = $2)",
        );
        let reader =
            reader.bind(hash(token.unwrap_or_default())).bind(model).fetch_optional(&self.readers).await?;
        reader
            .map(drop)
            .ok_or(Error::Unauthorized("this bundle needs its project's invite, or a token of that project"))
    }

    pub async fn annotator(&self, token: &str) -> Result<Annotator> {
        sqlx::query_as(
            "SELECT batches.project, worker, batch, hash, guest, declined, in_live_group
             FROM tokens JOIN batches ON batches.id = tokens.batch WHERE hash = $1",
        )
        .bind(hash(token))
        .fetch_optional(&self.readers)
        .await?
        .ok_or(Error::Unauthorized(
            "the token is not a worker's, or has been revoked, or its study has been deleted",
        ))
    }
}
