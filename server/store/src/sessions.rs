//! Letting annotators in, and telling one who comes back from someone who only knows their name.

use r2a_formats::fold;
use r2a_shared::api::{Consent, Invite, NewSession, Session, is_team_name, personal_link, refusals};

use super::access::{self, hash};
use super::ids::BatchId;
use super::states::TokenKind;
use super::{Error, Lock, Project, ProjectId, Result, Store, Time, random_hex, rules};

const KEY_LENGTHS: std::ops::RangeInclusive<usize> = 32..=200;

/// What a request has shown of who sends it.
#[derive(Clone, Copy, PartialEq)]
enum Proof {
    /// It is the first in its batch, or has a key or a signature.
    Secret,
    /// It has the platform's whole link, whose ids only that person has been given.
    PlatformLink,
    NameOnly,
}

/// How an annotator who was shut out is known once they have been erased.
pub(super) fn ban_hash(ProjectId(project): ProjectId, annotator: &str) -> String {
    hash(&format!("{project} {annotator}"))
}

impl Store {
    /// The same annotator and session come back to the same batch, under one more token.
    /// `is_signed` says that the request's signature has been verified.
    pub async fn enter(
        &self,
        project: &Project,
        request: &NewSession,
        is_signed: bool,
        now: Time,
    ) -> Result<Session> {
        let name = rules::name("the worker's id", &request.worker).map_err(Error::invalid)?;
        let session = request.session.as_deref().filter(|_| project.settings.session_parameter.is_some());
        let session =
            session.map(|id| rules::name("the session's id", id)).transpose().map_err(Error::invalid)?;
        if request.key.as_ref().is_some_and(|key| !KEY_LENGTHS.contains(&key.len())) {
            return Err(Error::Invalid("a key must have 32 to 200 characters".into()));
        }

        let mut lock = self.lock(project.id).await?;
        let (batch, is_new) = lock.batch_of(name, session, now).await?;
        let proof = lock.proof(&batch, request, is_new, is_signed).await?;
        if let Some(key) = request.key.as_deref().filter(|_| proof == Proof::Secret) {
            lock.add_key(&batch, key, false).await?;
        }
        let token =
            access::issue(lock.connection(), TokenKind::Annotator, Some(project.id), Some(&batch)).await?;
        if proof == Proof::NameOnly {
            let guest = sqlx::query("UPDATE tokens SET guest = 1 WHERE hash = $1").bind(hash(&token));
            guest.execute(lock.connection()).await?;
        }
        if let Some(agreed) = request.consent {
            let consent = Consent { agreed, version: request.consent_version };
            lock.record_consent(&batch, &hash(&token), &consent, now).await?;
        }
        let started = lock.has_started(&batch).await?;
        if !started && request.consent != Some(false) {
            let practice =
                "UPDATE items SET taken = 1 WHERE project = $1 AND kind = 'practice' AND taken = 0";
            sqlx::query(practice).bind(project.id).execute(lock.connection()).await?;
        }
        lock.commit().await?;
        Ok(Session { token, started })
    }

    /// A link with which this annotator can work on any device. From then on, their name alone lets nobody in.
    pub async fn personal_link(&self, project: &Project, name: &str, now: Time) -> Result<Invite> {
        let name = rules::name("the worker's id", name).map_err(Error::invalid)?;
        let mut lock = self.lock(project.id).await?;
        let (batch, _) = lock.batch_of(name, None, now).await?;
        let key = random_hex::<24>();
        lock.add_key(&batch, &key, true).await?;
        let invite = access::issue(lock.connection(), TokenKind::Invite, Some(project.id), None).await?;
        let project = lock.commit_with_project().await?;
        Ok(Invite {
            url: personal_link(&invite, project.settings.id_parameter.as_deref(), name, &key),
            invite,
        })
    }
}

impl Lock<'_> {
    /// The batch's id, and whether it has just been made.
    async fn batch_of(&mut self, name: &str, session: Option<&str>, now: Time) -> Result<(BatchId, bool)> {
        let project = self.project.id;
        let annotator = fold(name);
        if is_team_name(&annotator) {
            return Err(Error::Conflict(refusals::NAME_RESERVED.into()));
        }
        let revoked: i64 = sqlx::query_scalar(
            "INSERT INTO workers (project, worker, name) VALUES ($1, $2, $3)
             ON CONFLICT (project, worker) DO UPDATE SET name = workers.name RETURNING revoked",
        )
        .bind(project)
        .bind(&annotator)
        .bind(name)
        .fetch_one(self.connection())
        .await?;
        let ban = sqlx::query("SELECT hash FROM bans WHERE project = $1 AND hash = $2");
        let ban =
            ban.bind(project).bind(ban_hash(project, &annotator)).fetch_optional(self.connection()).await?;
        if revoked != 0 || ban.is_some() {
            return Err(Error::Forbidden(refusals::SHUT_OUT));
        }
        // A link that has lost its session goes back to the latest one, and does not start the limit afresh.
        let found = sqlx::query_scalar(
            "SELECT id FROM batches WHERE project = $1 AND worker = $2 AND session = COALESCE($3, session)
             ORDER BY created_at DESC LIMIT 1",
        );
        if let Some(batch) =
            found.bind(project).bind(&annotator).bind(session).fetch_optional(self.connection()).await?
        {
            return Ok((batch, false));
        }
        let batch = BatchId(random_hex::<6>().to_uppercase());
        let in_live_group = self.in_live_group(&annotator).await?;
        sqlx::query(
            "INSERT INTO batches (id, project, worker, session, created_at, in_live_group) VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(&batch)
        .bind(project)
        .bind(&annotator)
        .bind(session.unwrap_or_default())
        .bind(now.0)
        .bind(in_live_group)
        .execute(self.connection())
        .await?;
        Ok((batch, true))
    }

    /// An annotator keeps their group. Of each two newcomers, chance puts one in each, so the groups stay level.
    async fn in_live_group(&mut self, annotator: &str) -> Result<i64> {
        let own = sqlx::query_scalar(
            "SELECT in_live_group FROM batches WHERE project = $1 AND worker = $2 LIMIT 1",
        );
        if let Some(own) = own.bind(self.project.id).bind(annotator).fetch_optional(self.connection()).await?
        {
            return Ok(own);
        }
        let left = sqlx::query_scalar("SELECT next_in_live_group FROM projects WHERE id = $1");
        let left: Option<i64> = left.bind(self.project.id).fetch_one(self.connection()).await?;
        let own = left.unwrap_or_else(|| (random_hex::<1>().as_str() < "80").into());
        let next = sqlx::query("UPDATE projects SET next_in_live_group = $2 WHERE id = $1");
        next.bind(self.project.id).bind(left.is_none().then_some(1 - own)).execute(self.connection()).await?;
        Ok(own)
    }

    /// Refuses a request that may not enter the batch even as a guest.
    async fn proof(
        &mut self,
        batch: &BatchId,
        request: &NewSession,
        is_new: bool,
        is_signed: bool,
    ) -> Result<Proof> {
        let (keys, personal_keys): (i64, i64) = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM batch_keys WHERE batch = $1 AND hash = $2)
                  + (SELECT COUNT(*) FROM tokens WHERE batch = $1 AND hash = $2 AND guest = 0),
                    (SELECT COUNT(*) FROM batch_keys WHERE batch = $1 AND personal = 1)",
        )
        .bind(batch)
        .bind(request.key.as_deref().map(hash).unwrap_or_default())
        .fetch_one(self.connection())
        .await?;
        let is_imported = is_new && self.has_only_imported_answers(&request.worker, batch).await?;
        let settings = &self.project.settings;
        if keys > 0 || is_signed {
            return Ok(Proof::Secret);
        }
        if settings.signed_links.is_some() {
            return Err(Error::Forbidden(refusals::UNSIGNED_LINK));
        }
        let is_typed = request.typed || settings.asks_for_names();
        if is_new && !(is_typed && is_imported) {
            return Ok(Proof::Secret);
        }
        let is_whole_link =
            !request.typed && (settings.session_parameter.is_none() || request.session.is_some());
        if settings.is_for_platform() && is_whole_link {
            return Ok(Proof::PlatformLink);
        }
        // Two people may well type one name, and must not share their work.
        if is_typed || personal_keys > 0 {
            return Err(Error::Conflict(refusals::NAME_TAKEN.into()));
        }
        Ok(Proof::NameOnly)
    }

    /// Whether this is the name of an annotator from a file, who has had no other batch.
    async fn has_only_imported_answers(&mut self, name: &str, batch: &BatchId) -> Result<bool> {
        let answer = sqlx::query(
            "SELECT 1 FROM annotations WHERE project = $1 AND worker = $2
             AND NOT EXISTS (SELECT 1 FROM batches WHERE project = $1 AND worker = $2 AND id <> $3) LIMIT 1",
        );
        let answer = answer.bind(self.project.id).bind(fold(name)).bind(batch);
        Ok(answer.fetch_optional(self.connection()).await?.is_some())
    }

    async fn add_key(&mut self, batch: &BatchId, key: &str, is_personal: bool) -> Result<()> {
        let added = sqlx::query(
            "INSERT INTO batch_keys (batch, hash, personal) VALUES ($1, $2, $3) ON CONFLICT (batch, hash) DO NOTHING",
        );
        added.bind(batch).bind(hash(key)).bind(i64::from(is_personal)).execute(self.connection()).await?;
        Ok(())
    }

    pub(super) async fn has_started(&mut self, batch: &BatchId) -> Result<bool> {
        let lease = sqlx::query("SELECT id FROM leases WHERE batch = $1 LIMIT 1").bind(batch);
        Ok(lease.fetch_optional(self.connection()).await?.is_some())
    }
}
