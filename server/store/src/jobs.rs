//! A project's jobs, and the files that they make.

use r2a_shared::api::{Job, JobKind, JobRequest, JobResult};

use super::long_write::Unfinished;
use super::stored::Stored;
use super::{Claim, Error, Lock, Project, Result, Store, Time, random_hex};

const MAX_ACTIVE: i64 = 10;
const LISTED: i64 = 100;

impl Store {
    pub async fn add_job(&self, project: &Project, request: &JobRequest, now: Time) -> Result<Job> {
        let mut lock = self.lock(project.id).await?;
        let active = sqlx::query_scalar(
            "SELECT COUNT(*) FROM jobs WHERE project = $1 AND state IN ('queued', 'running')",
        );
        let active: i64 = active.bind(project.id).fetch_one(lock.connection()).await?;
        if active >= MAX_ACTIVE {
            return Err(Error::Conflict(format!(
                "the project has {MAX_ACTIVE} jobs waiting; cancel one first"
            )));
        }
        // Jobs are ordered by their times, so none may be earlier than the last, even if the clock is put back.
        let last = sqlx::query_scalar("SELECT COALESCE(MAX(created_at), 0) FROM jobs WHERE project = $1");
        let last: i64 = last.bind(project.id).fetch_one(lock.connection()).await?;
        let added: Claim = sqlx::query_as(
            "INSERT INTO jobs (id, project, kind, request, state, created_at, progress)
             VALUES ($1, $2, $3, $4, 'queued', $5, '{}') RETURNING *",
        )
        .bind(random_hex::<8>())
        .bind(project.id)
        .bind(request.kind().name())
        .bind(request.to_column())
        .bind(now.0.max(last + 1))
        .fetch_one(lock.connection())
        .await?;
        self.notify_runners(lock.connection()).await?;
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
    pub async fn latest_job(&self, project: &Project, kind: JobKind) -> Result<Option<Job>> {
        let job = sqlx::query_as(
            "SELECT * FROM jobs WHERE project = $1 AND kind = $2 AND state = 'done' ORDER BY created_at DESC LIMIT 1",
        );
        let job: Option<Claim> = job.bind(project.id).bind(kind.name()).fetch_optional(&self.readers).await?;
        Ok(job.map(|stored| stored.job))
    }

    /// The id of the job that made the named classifier, or else the latest one.
    pub async fn classifier(&self, project: &Project, id: Option<&str>) -> Result<String> {
        let job = match id {
            Some(id) => Some(self.job(project, id).await?),
            None => self.latest_job(project, JobKind::Classifier).await?,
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
        cancel.bind(&job.id).execute(&self.writers).await?;
        Ok(())
    }

    pub async fn delete_job(&self, project: &Project, job: &Job) -> Result<()> {
        let mut lock = self.lock_for_long(project.id).await?;
        let mut in_use = lock.project.model.iter().chain(&lock.project.training_model);
        if in_use.any(|model| job.result.as_ref().and_then(JobResult::model) == Some(model)) {
            return Err(Error::Conflict(
                "this bundle is published; first publish another, or go back to the one before it".into(),
            ));
        }
        // So that nobody downloads a part of its file.
        let cancel = sqlx::query("UPDATE jobs SET state = 'cancelled', result = NULL WHERE id = $1");
        cancel.bind(&job.id).execute(lock.connection()).await?;
        lock.begin_long_write(Unfinished::DeletingJob { job: job.id.clone() }).await?;
        lock.delete_job(&job.id).await?;
        lock.commit().await?;
        self.engine.empty_log().await;
        Ok(())
    }

    /// With no `model`, the project goes back to the server's own bundle.
    pub async fn publish(&self, project: &Project, model: Option<&str>) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let kind = sqlx::query_scalar("SELECT kind FROM jobs WHERE project = $1 AND model = $2");
        let kind: Option<String> =
            kind.bind(project.id).bind(model).fetch_optional(lock.connection()).await?;
        if model.is_some() && kind.is_none() {
            return Err(Error::NotFound("no job of this project has made that bundle".into()));
        }
        // One that has seen the project's answers would flatter every figure of a classifier that started from it.
        let training_model = match kind.as_deref() == Some(JobKind::Attention.name()) {
            true => lock.project.training_model.clone(),
            false => model.map(Into::into),
        };
        sqlx::query("UPDATE projects SET model = $1, training_model = $2 WHERE id = $3")
            .bind(model)
            .bind(training_model)
            .bind(project.id)
            .execute(lock.connection())
            .await?;
        lock.commit().await
    }

    /// A bundle that some project has published.
    pub async fn published_bundle(&self, model: &str) -> Result<Vec<u8>> {
        let job = sqlx::query_scalar(
            "SELECT jobs.id FROM projects JOIN jobs ON jobs.project = projects.id AND jobs.model = $1
             WHERE $1 IN (projects.model, projects.training_model) LIMIT 1",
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
}

impl Lock<'_> {
    /// After a ruling: each unfinished job that reads this project's annotations starts again, on new inputs.
    pub(super) async fn restart_jobs(&mut self) -> Result<()> {
        let active = sqlx::query_as(
            "SELECT * FROM jobs WHERE state IN ('queued', 'running') ORDER BY state, created_at",
        );
        let active: Vec<Claim> = active.fetch_all(self.connection()).await?;
        for Claim { job, project, .. } in active {
            if job.request.reads_annotations_of(&self.project.name, project == self.project.id) {
                let restart = sqlx::query(
                    "UPDATE jobs SET state = 'queued', restarts = restarts + 1, attempt = 0, heartbeat_at = 0, progress = '{}'
                     WHERE id = $1 AND state IN ('queued', 'running')",
                );
                restart.bind(job.id).execute(self.connection()).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn delete_results_about_annotators(&mut self) -> Result<()> {
        let ended =
            sqlx::query_as("SELECT * FROM jobs WHERE project = $1 AND state NOT IN ('queued', 'running')");
        let ended: Vec<Claim> = ended.bind(self.project.id).fetch_all(self.connection()).await?;
        for Claim { job, .. } in ended.into_iter().filter(|ended| ended.job.request.describes_annotators()) {
            self.delete_job(&job.id).await?;
        }
        Ok(())
    }

    pub(super) async fn delete_job(&mut self, id: &str) -> Result<()> {
        self.delete_files(id).await?;
        sqlx::query("DELETE FROM jobs WHERE id = $1").bind(id).execute(self.connection()).await?;
        Ok(())
    }

    pub(super) async fn delete_files(&mut self, job: &str) -> Result<()> {
        for table in ["job_files", "cross_fits"] {
            self.delete_in_steps(table, "job = $2", |query| query.bind(job)).await?;
        }
        Ok(())
    }
}
