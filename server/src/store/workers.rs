//! Workers: letting them in, listing them and shutting them out.

use std::collections::HashMap;

use r2a_shared::api::{BatchSummary, Exclusion, NewSession, Session, WorkerSummary};

use super::{Error, Lock, Project, Result, Store, Time, access, random_hex, rules};
use crate::data::fold;

#[derive(sqlx::FromRow)]
struct Batch {
    worker: String,
    session: String,
    consent: Option<i64>,
    outcome: Option<String>,
    code: Option<String>,
    answered: i64,
    skipped: i64,
}

impl Store {
    /// The same worker and session come back to the same batch, under one more token.
    pub async fn enter(&self, request: &NewSession, now: Time) -> Result<Session> {
        let project = self.invited_to(&request.invite).await?;
        let name = rules::name("the worker's id", &request.worker).map_err(Error::invalid)?;
        let session = request.session.as_deref().filter(|_| project.settings.session_parameter.is_some());
        let session =
            session.map(|id| rules::name("the session's id", id)).transpose().map_err(Error::invalid)?;

        let (mut lock, worker) = (self.lock(project.id).await?, fold(name));
        let revoked: i64 = sqlx::query_scalar(
            "INSERT INTO workers (project, worker, name) VALUES ($1, $2, $3)
             ON CONFLICT (project, worker) DO UPDATE SET name = workers.name RETURNING revoked",
        )
        .bind(project.id)
        .bind(&worker)
        .bind(name)
        .fetch_one(lock.connection())
        .await?;
        if revoked != 0 {
            return Err(Error::Forbidden("the study's owner has closed it to this worker"));
        }
        // A link that has lost its session goes back to the latest one, and does not start the limit afresh.
        let latest = sqlx::query_scalar(
            "SELECT session FROM batches WHERE project = $1 AND worker = $2 ORDER BY created_at DESC LIMIT 1",
        );
        let latest: Option<String> =
            latest.bind(project.id).bind(&worker).fetch_optional(lock.connection()).await?;
        let batch: String = sqlx::query_scalar(
            "INSERT INTO batches (id, project, worker, session, created_at, consent, consent_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (project, worker, session) DO UPDATE SET
                consent = COALESCE(excluded.consent, batches.consent),
                consent_at = COALESCE(excluded.consent_at, batches.consent_at)
             RETURNING id",
        )
        .bind(random_hex::<6>().to_uppercase())
        .bind(project.id)
        .bind(&worker)
        .bind(session.or(latest.as_deref()).unwrap_or_default())
        .bind(now.0)
        .bind(request.consent.map(i64::from))
        .bind(request.consent.map(|_| now.0))
        .fetch_one(lock.connection())
        .await?;
        let lease = sqlx::query("SELECT id FROM leases WHERE batch = $1 LIMIT 1").bind(&batch);
        let started = lease.fetch_optional(lock.connection()).await?.is_some();
        let token = access::issue(lock.connection(), "worker", Some(project.id), Some(&batch)).await?;
        lock.commit().await?;
        Ok(Session { token, started })
    }

    /// Their tokens end, no invite lets them in again, and what they hold goes to others. Their work stays.
    pub async fn revoke_worker(&self, project: &Project, name: &str) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let worker = lock.known_worker(name).await?;
        for statement in [
            "UPDATE workers SET revoked = 1 WHERE project = $1 AND worker = $2",
            "DELETE FROM tokens WHERE batch IN (SELECT id FROM batches WHERE project = $1 AND worker = $2)",
            "UPDATE leases SET expires_at = 0 WHERE project = $1 AND state = 'held' AND worker = $2",
        ] {
            sqlx::query(statement).bind(project.id).bind(&worker).execute(lock.connection()).await?;
        }
        lock.commit().await
    }

    pub async fn exclude_worker(&self, project: &Project, exclusion: &Exclusion) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let worker = lock.known_worker(&exclusion.worker).await?;
        let change = sqlx::query("UPDATE workers SET excluded = $1 WHERE project = $2 AND worker = $3");
        change
            .bind(i64::from(exclusion.excluded))
            .bind(project.id)
            .bind(worker)
            .execute(lock.connection())
            .await?;
        lock.commit().await
    }

    pub async fn workers(&self, project: &Project) -> Result<Vec<WorkerSummary>> {
        let rows: Vec<Batch> = sqlx::query_as(
            "SELECT worker, session, consent, outcome, code,
                (SELECT COUNT(*) FROM leases WHERE batch = batches.id AND state = 'answered') AS answered,
                (SELECT COUNT(*) FROM leases WHERE batch = batches.id AND state = 'skipped') AS skipped
             FROM batches WHERE project = $1 ORDER BY created_at",
        )
        .bind(project.id)
        .fetch_all(&self.readers)
        .await?;
        let mut batches = HashMap::<_, (Vec<_>, u64)>::new();
        for Batch { worker, session, consent, outcome, code, answered, skipped } in rows {
            let outcome = outcome.as_deref().map(serde_json::from_str).transpose()?;
            let (session, consent) =
                (Some(session).filter(|id| !id.is_empty()), consent.map(|flag| flag != 0));
            let entry = batches.entry(worker).or_default();
            entry.0.push(BatchSummary { session, consent, answered: answered as u64, outcome, code });
            entry.1 += skipped as u64;
        }
        let workers: Vec<(String, String, i64, i64, i64)> = sqlx::query_as(
            "SELECT worker, name, revoked, excluded,
                (SELECT COUNT(*) FROM annotations WHERE project = $1 AND worker = workers.worker)
             FROM workers WHERE project = $1 ORDER BY worker",
        )
        .bind(project.id)
        .fetch_all(&self.readers)
        .await?;
        let summary = |(key, worker, revoked, excluded, answered)| {
            let (batches, skipped) = batches.remove(&key).unwrap_or_default();
            WorkerSummary {
                worker,
                answered: answered as u64,
                skipped,
                revoked: revoked != 0,
                excluded: excluded != 0,
                batches,
            }
        };
        Ok(workers.into_iter().map(summary).collect())
    }
}

impl Lock<'_> {
    /// The key of the worker with this id.
    pub(super) async fn known_worker(&mut self, name: &str) -> Result<String> {
        let found = sqlx::query_scalar("SELECT worker FROM workers WHERE project = $1 AND worker = $2");
        let found = found.bind(self.project.id).bind(fold(name)).fetch_optional(self.connection()).await?;
        found.ok_or_else(|| Error::NotFound(format!("the project has no worker {name:?}")))
    }
}
