//! Workers: letting them in, listing them and shutting them out.

use std::collections::HashMap;

use r2a_shared::api::{BatchSummary, NewSession, Session, WorkerSummary};

use super::{Error, Project, Result, Store, Time, access, random_hex, rules};
use crate::data::fold;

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
        .bind(session.unwrap_or_default())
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
        let (mut lock, worker) = (self.lock(project.id).await?, fold(name));
        let marked = sqlx::query("UPDATE workers SET revoked = 1 WHERE project = $1 AND worker = $2");
        if marked.bind(project.id).bind(&worker).execute(lock.connection()).await?.rows_affected() == 0 {
            return Err(Error::NotFound(format!("the project has no worker {name:?}")));
        }
        for statement in [
            "DELETE FROM tokens WHERE batch IN (SELECT id FROM batches WHERE project = $1 AND worker = $2)",
            "UPDATE leases SET expires_at = 0 WHERE project = $1 AND state = 'held' AND worker = $2",
        ] {
            sqlx::query(statement).bind(project.id).bind(&worker).execute(lock.connection()).await?;
        }
        lock.commit().await
    }

    pub async fn workers(&self, project: &Project) -> Result<Vec<WorkerSummary>> {
        let rows: Vec<(String, String, Option<i64>, String, i64, i64)> = sqlx::query_as(
            "SELECT worker, session, consent, id,
                (SELECT COUNT(*) FROM leases WHERE batch = batches.id AND state = 'answered'),
                (SELECT COUNT(*) FROM leases WHERE batch = batches.id AND state = 'skipped')
             FROM batches WHERE project = $1 ORDER BY created_at",
        )
        .bind(project.id)
        .fetch_all(&self.readers)
        .await?;
        let mut batches = HashMap::<_, (Vec<_>, u64)>::new();
        for (worker, session, consent, code, answered, skipped) in rows {
            let (session, consent) =
                (Some(session).filter(|id| !id.is_empty()), consent.map(|flag| flag != 0));
            let entry = batches.entry(worker).or_default();
            entry.0.push(BatchSummary { session, consent, answered: answered as u64, code });
            entry.1 += skipped as u64;
        }
        let workers: Vec<(String, String, i64, i64)> = sqlx::query_as(
            "SELECT worker, name, revoked,
                (SELECT COUNT(*) FROM annotations WHERE project = $1 AND worker = workers.worker)
             FROM workers WHERE project = $1 ORDER BY worker",
        )
        .bind(project.id)
        .fetch_all(&self.readers)
        .await?;
        let summary = |(key, worker, revoked, answered)| {
            let (batches, skipped) = batches.remove(&key).unwrap_or_default();
            WorkerSummary { worker, answered: answered as u64, skipped, revoked: revoked != 0, batches }
        };
        Ok(workers.into_iter().map(summary).collect())
    }
}
