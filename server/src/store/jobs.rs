//! The queue of jobs, and the files that they make. A running job whose heartbeat stops is taken up again.

use std::io::Read;

use r2a_shared::api::{Job, JobProgress, JobRequest, JobResult};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use super::{Error, Project, Result, Store, Time, random_hex, to_json};

const SILENT_MILLISECONDS: i64 = 10_000;
const MOST_ACTIVE: i64 = 10;
const LISTED: i64 = 100;
const PART_BYTES: u64 = 1 << 20;

/// A job, and which of the attempts at it this is.
pub struct Claim {
    pub job: Job,
    pub project: i64,
    attempt: i64,
}

impl FromRow<'_, AnyRow> for Claim {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        fn parse<T: serde::de::DeserializeOwned>(json: &str) -> sqlx::Result<T> {
            serde_json::from_str(json).map_err(sqlx::Error::decode)
        }
        let text = |column| row.try_get::<String, _>(column);
        let job = Job {
            id: text("id")?,
            request: parse(&text("request")?)?,
            state: parse(&to_json(&text("state")?))?,
            created: row.try_get::<i64, _>("created_at")? as u64 / 1000,
            progress: parse(&text("progress")?)?,
            result: row.try_get::<Option<String>, _>("result")?.as_deref().map(parse).transpose()?,
            error: row.try_get("error")?,
        };
        Ok(Self { job, project: row.try_get("project")?, attempt: row.try_get("attempt")? })
    }
}

impl Store {
    pub async fn add_job(&self, project: &Project, request: &JobRequest, now: Time) -> Result<Job> {
        let mut lock = self.lock(project.id).await?;
        let active = sqlx::query_scalar(
            "SELECT COUNT(*) FROM jobs WHERE project = $1 AND state IN ('queued', 'running')",
        );
        let active: i64 = active.bind(project.id).fetch_one(lock.connection()).await?;
        if active >= MOST_ACTIVE {
            return Err(Error::Conflict(format!(
                "the project has {MOST_ACTIVE} jobs waiting; cancel one first"
            )));
        }
        let added: Claim = sqlx::query_as(
            "INSERT INTO jobs (id, project, kind, request, state, created_at, progress)
             VALUES ($1, $2, $3, $4, 'queued', $5, '{}') RETURNING *",
        )
        .bind(random_hex::<8>())
        .bind(project.id)
        .bind(request.kind())
        .bind(to_json(request))
        .bind(now.0)
        .fetch_one(lock.connection())
        .await?;
        lock.commit().await?;
        Ok(added.job)
    }

    /// The latest first.
    pub async fn jobs(&self, project: &Project) -> Result<Vec<Job>> {
        let jobs = sqlx::query_as("SELECT * FROM jobs WHERE project = $1 ORDER BY created_at DESC LIMIT $2");
        let jobs: Vec<Claim> = jobs.bind(project.id).bind(LISTED).fetch_all(&self.readers).await?;
        Ok(jobs.into_iter().map(|stored| stored.job).collect())
    }

    pub async fn job(&self, project: &Project, id: &str) -> Result<Job> {
        let job =
            sqlx::query_as("SELECT * FROM jobs WHERE project = $1 AND id = $2").bind(project.id).bind(id);
        let job: Option<Claim> = job.fetch_optional(&self.readers).await?;
        job.map(|stored| stored.job).ok_or_else(|| Error::NotFound("the project has no such job".into()))
    }

    /// The latest of that kind that is done.
    pub async fn latest_job(&self, project: &Project, kind: &str) -> Result<Option<Job>> {
        let job = sqlx::query_as(
            "SELECT * FROM jobs WHERE project = $1 AND kind = $2 AND state = 'done' ORDER BY created_at DESC LIMIT 1",
        );
        let job: Option<Claim> = job.bind(project.id).bind(kind).fetch_optional(&self.readers).await?;
        Ok(job.map(|stored| stored.job))
    }

    /// The id of the job that made the named classifier, or else the latest one.
    pub async fn classifier(&self, project: &Project, id: Option<&str>) -> Result<String> {
        let job = match id {
            Some(id) => Some(self.job(project, id).await?),
            None => self.latest_job(project, "classifier").await?,
        };
        let made = job.filter(|job| matches!(job.result, Some(JobResult::Classifier { .. })));
        made.map(|job| job.id)
            .ok_or_else(|| Error::Conflict("there is no such classifier yet; train one first".into()))
    }

    /// A job that has ended stays as it is.
    pub async fn cancel_job(&self, job: &Job) -> Result<()> {
        let cancel = sqlx::query(
            "UPDATE jobs SET state = 'cancelled' WHERE id = $1 AND state IN ('queued', 'running')",
        );
        cancel.bind(&job.id).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn delete_job(&self, project: &Project, job: &Job) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        if matches!(&job.result, Some(JobResult::Bundle { model, .. }) if Some(model) == lock.project.model.as_ref())
        {
            return Err(Error::Conflict("this bundle is published; publish another first".into()));
        }
        for statement in ["DELETE FROM job_files WHERE job = $1", "DELETE FROM jobs WHERE id = $1"] {
            sqlx::query(statement).bind(&job.id).execute(lock.connection()).await?;
        }
        lock.commit().await
    }

    /// With no `model`, the project goes back to the server's own bundle.
    pub async fn publish(&self, project: &Project, model: Option<&str>) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let made =
            sqlx::query("SELECT id FROM jobs WHERE project = $1 AND model = $2").bind(project.id).bind(model);
        if model.is_some() && made.fetch_optional(lock.connection()).await?.is_none() {
            return Err(Error::NotFound("no job of this project has made that bundle".into()));
        }
        sqlx::query("UPDATE projects SET model = $1 WHERE id = $2")
            .bind(model)
            .bind(project.id)
            .execute(lock.connection())
            .await?;
        lock.commit().await
    }

    /// A bundle that some project has published.
    pub async fn published_bundle(&self, model: &str) -> Result<Vec<u8>> {
        let job = sqlx::query_scalar(
            "SELECT jobs.id FROM projects JOIN jobs ON jobs.project = projects.id AND jobs.model = projects.model
             WHERE projects.model = $1 LIMIT 1",
        );
        let job: Option<String> = job.bind(model).fetch_optional(&self.readers).await?;
        self.job_file(&job.ok_or_else(|| Error::NotFound("no such bundle is published".into()))?).await
    }

    pub async fn job_file(&self, job: &str) -> Result<Vec<u8>> {
        let parts = sqlx::query_scalar("SELECT bytes FROM job_files WHERE job = $1 ORDER BY part").bind(job);
        let parts: Vec<Vec<u8>> = parts.fetch_all(&self.readers).await?;
        Ok(parts.concat())
    }

    /// One of a file's parts, which count from 0.
    pub async fn job_file_part(&self, job: &str, part: i64) -> Result<Option<Vec<u8>>> {
        let bytes = sqlx::query_scalar("SELECT bytes FROM job_files WHERE job = $1 AND part = $2");
        Ok(bytes.bind(job).bind(part).fetch_optional(&self.readers).await?)
    }

    pub async fn job_file_size(&self, job: &str) -> Result<u64> {
        let size = sqlx::query_scalar("SELECT COALESCE(SUM(LENGTH(bytes)), 0) FROM job_files WHERE job = $1");
        let size: i64 = size.bind(job).fetch_one(&self.readers).await?;
        Ok(size as u64)
    }

    /// The ids of all jobs that are queued or running.
    pub async fn active_jobs(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT id FROM jobs WHERE state IN ('queued', 'running')")
            .fetch_all(&self.readers)
            .await?)
    }

    /// Takes the oldest job that is queued, or whose server has fallen silent.
    pub async fn claim_job(&self, now: Time) -> Result<Option<Claim>> {
        let free: Option<(String, i64)> = sqlx::query_as(
            "SELECT id, attempt FROM jobs WHERE state IN ('queued', 'running') AND heartbeat_at < $1
             ORDER BY created_at LIMIT 1",
        )
        .bind(now.0 - SILENT_MILLISECONDS)
        .fetch_optional(&self.readers)
        .await?;
        let Some((id, attempt)) = free else { return Ok(None) };
        let claimed = sqlx::query_as(
            "UPDATE jobs SET state = 'running', attempt = attempt + 1, heartbeat_at = $1
             WHERE id = $2 AND attempt = $3 AND state IN ('queued', 'running') RETURNING *",
        );
        Ok(claimed.bind(now.0).bind(id).bind(attempt).fetch_all(&self.writer).await?.pop())
    }

    /// Whether the job is still the claimant's to run: not cancelled, deleted or taken over.
    pub async fn heartbeat(&self, claim: &Claim, progress: &JobProgress, now: Time) -> Result<bool> {
        let beat = sqlx::query(
            "UPDATE jobs SET heartbeat_at = $1, progress = $2 WHERE id = $3 AND attempt = $4 AND state = 'running'",
        );
        let beat = beat.bind(now.0).bind(to_json(progress)).bind(&claim.job.id).bind(claim.attempt);
        Ok(beat.execute(&self.writer).await?.rows_affected() > 0)
    }

    /// Records the result and its file together, or else why there is none.
    pub async fn end_job(
        &self,
        claim: &Claim,
        outcome: Result<(JobResult, Option<impl Read>), String>,
    ) -> Result<()> {
        let (state, result, file, error) = match outcome {
            Ok((result, file)) => ("done", Some(result), file, None),
            Err(cause) => ("failed", None, None, Some(cause)),
        };
        let model = if let Some(JobResult::Bundle { model, .. }) = &result { Some(model) } else { None };
        let mut transaction = self.writer.begin().await?;
        let ended = sqlx::query(
            "UPDATE jobs SET state = $1, result = $2, error = $3, model = $4 WHERE id = $5 AND attempt = $6 AND state = 'running'",
        );
        let ended = ended.bind(state).bind(result.as_ref().map(to_json)).bind(error).bind(model);
        let is_mine =
            ended.bind(&claim.job.id).bind(claim.attempt).execute(&mut *transaction).await?.rows_affected()
                > 0;
        if let Some(mut file) = file.filter(|_| is_mine) {
            for part in 0i64.. {
                let mut bytes = Vec::new();
                if file.by_ref().take(PART_BYTES).read_to_end(&mut bytes).map_err(anyhow::Error::from)? == 0 {
                    break;
                }
                let add = sqlx::query("INSERT INTO job_files (job, part, bytes) VALUES ($1, $2, $3)");
                add.bind(&claim.job.id).bind(part).bind(bytes).execute(&mut *transaction).await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}
