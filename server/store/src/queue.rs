//! The queue of jobs, as those who run them see it. A running job whose heartbeat stops is taken up again.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use r2a_shared::api::{Job, JobProgress, JobRequest, JobResult, JobState};
use sqlx::any::AnyRow;
use sqlx::postgres::PgListener;
use sqlx::{AnyConnection, AssertSqlSafe, FromRow, Row};

use super::long_write::Unfinished;
use super::states::QueueState;
use super::stored::Stored;
use super::{Error, Lock, ProjectId, Result, Store, Time, to_json};

const SILENT_MILLISECONDS: i64 = 10_000;
const PART_BYTES: u64 = 1 << 20;
const CHANNEL: &str = "r2a_jobs";

/// A job, and which of the attempts at it this is.
pub struct Claim {
    pub job: Job,
    pub project: ProjectId,
    pub attempt: i64,
    /// How often a ruling has made its inputs stale. Each time, its attempts count from the start.
    pub restarts: i64,
}

/// What a job that is done leaves.
pub struct Made {
    pub result: JobResult,
    pub file: Option<File>,
    pub cross_fit: Option<File>,
    /// The ids of the texts to hand out next.
    pub unsure: Option<Vec<String>>,
}

/// A job that is queued or running.
#[derive(FromRow)]
pub struct ActiveJob {
    pub id: String,
    #[sqlx(try_from = "QueueState")]
    pub state: JobState,
    pub restarts: i64,
}

impl FromRow<'_, AnyRow> for Claim {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        fn parse<T: serde::de::DeserializeOwned>(json: &str) -> sqlx::Result<T> {
            serde_json::from_str(json).map_err(sqlx::Error::decode)
        }
        let text = |column| row.try_get::<String, _>(column);
        let job = Job {
            id: text("id")?,
            request: JobRequest::from_column(&text("request")?)?,
            state: row.try_get::<QueueState, _>("state")?.into(),
            created: row.try_get::<i64, _>("created_at")? as u64 / 1000,
            progress: parse(&text("progress")?)?,
            result: row.try_get::<Option<String>, _>("result")?.as_deref().map(parse).transpose()?,
            error: row.try_get("error")?,
        };
        Ok(Self {
            job,
            project: row.try_get("project")?,
            attempt: row.try_get("attempt")?,
            restarts: row.try_get("restarts")?,
        })
    }
}

/// Tells a runner when to look at the queue again.
pub struct JobListener(Option<PgListener>);

impl JobListener {
    /// SQLite cannot notify, and nothing announces that a job has stalled.
    pub async fn wait(&mut self) -> Result<()> {
        match &mut self.0 {
            Some(listener) => {
                let notified = tokio::time::timeout(Duration::from_secs(3), listener.try_recv()).await;
                notified.unwrap_or(Ok(None))?;
            }
            None => tokio::time::sleep(Duration::from_millis(500)).await,
        }
        Ok(())
    }
}

impl Store {
    pub async fn listener(&self) -> Result<JobListener> {
        if !self.engine.is_postgres() {
            return Ok(JobListener(None));
        }
        let mut listener = PgListener::connect(&self.engine.url).await?;
        listener.listen(CHANNEL).await?;
        Ok(JobListener(Some(listener)))
    }

    /// It is heard once the connection's transaction commits.
    pub(super) async fn notify_runners(&self, connection: &mut AnyConnection) -> Result<()> {
        if self.engine.is_postgres() {
            sqlx::raw_sql(AssertSqlSafe(format!("NOTIFY {CHANNEL}"))).execute(connection).await?;
        }
        Ok(())
    }

    pub async fn active_jobs(&self) -> Result<Vec<ActiveJob>> {
        let active =
            sqlx::query_as("SELECT id, state, restarts FROM jobs WHERE state IN ('queued', 'running')");
        Ok(active.fetch_all(&self.readers).await?)
    }

    /// Takes the oldest job that is queued, or whose runner has fallen silent. A heartbeat in the future is from before the clock was put back.
    pub async fn claim_job(&self, now: Time) -> Result<Option<Claim>> {
        const FREE: &str = "SELECT id FROM jobs WHERE state IN ('queued', 'running') AND ABS(heartbeat_at - $2) > $1 ORDER BY created_at LIMIT 1";
        let silent = SILENT_MILLISECONDS;
        // So that an idle runner never takes SQLite's one lock.
        if sqlx::query(FREE).bind(silent).bind(now.0).fetch_optional(&self.readers).await?.is_none() {
            return Ok(None);
        }
        let claimed = sqlx::query_as(AssertSqlSafe(format!(
            "UPDATE jobs SET state = 'running', attempt = attempt + 1, heartbeat_at = $2 WHERE id = ({FREE} {}) RETURNING *",
            self.engine.either("", "FOR UPDATE SKIP LOCKED")
        )));
        Ok(claimed.bind(silent).bind(now.0).fetch_all(&self.writers).await?.pop())
    }

    /// Puts a job back, so that another runner need not wait for its silence. The attempt does not count.
    pub async fn release_job(&self, claim: &Claim) -> Result<()> {
        let mut connection = self.writers.acquire().await?;
        let released = sqlx::query(
            "UPDATE jobs SET state = 'queued', heartbeat_at = 0, attempt = attempt - 1
             WHERE id = $1 AND attempt = $2 AND restarts = $3 AND state = 'running'",
        );
        released
            .bind(&claim.job.id)
            .bind(claim.attempt)
            .bind(claim.restarts)
            .execute(&mut *connection)
            .await?;
        self.notify_runners(&mut connection).await
    }

    /// Whether the job is still the claimant's to run: not cancelled, restarted, deleted or taken over.
    pub async fn heartbeat(&self, claim: &Claim, progress: &JobProgress, now: Time) -> Result<bool> {
        let beat = sqlx::query(
            "UPDATE jobs SET heartbeat_at = $1, progress = $2 WHERE id = $3 AND attempt = $4 AND restarts = $5 AND state = 'running'",
        );
        let beat = beat.bind(now.0).bind(to_json(progress)).bind(&claim.job.id).bind(claim.attempt);
        Ok(beat.bind(claim.restarts).execute(&self.writers).await?.rows_affected() > 0)
    }

    /// Records all that it made together, or else why there is nothing.
    pub async fn end_job(&self, claim: &Claim, outcome: Result<Made, String>) -> Result<()> {
        let mut lock = match self.lock_for_long(claim.project).await {
            Err(Error::NotFound(_)) => return Ok(()),
            lock => lock?,
        };
        let job = &claim.job.id;
        let fenced = |statement| sqlx::query(statement).bind(job).bind(claim.attempt).bind(claim.restarts);
        let own = fenced(
            "SELECT id FROM jobs WHERE id = $1 AND attempt = $2 AND restarts = $3 AND state = 'running'",
        );
        if own.fetch_optional(lock.connection()).await?.is_none() {
            return Ok(());
        }
        let made = outcome.as_ref().ok();
        lock.begin_long_write(Unfinished::StoringFiles { job: job.clone() }).await?;
        if let Some(made) = made {
            for (table, file) in [("job_files", &made.file), ("cross_fits", &made.cross_fit)] {
                if let Some(file) = file {
                    lock.add_parts(table, job, file).await?;
                }
            }
        }
        let state = if made.is_some() { QueueState::Done } else { QueueState::Failed };
        let result = made.map(|made| &made.result);
        let error = outcome.as_ref().err().map(|cause| cause.replace('\0', ""));
        let model = result.and_then(JobResult::model);
        let ended = fenced(
            "UPDATE jobs SET state = $4, result = $5, error = $6, model = $7
             WHERE id = $1 AND attempt = $2 AND restarts = $3 AND state = 'running'",
        );
        let ended = ended.bind(state).bind(result.map(to_json)).bind(error).bind(model);
        // Cancelling a job takes no lock, and may have come meanwhile.
        if ended.execute(lock.connection()).await?.rows_affected() == 0 {
            lock.delete_files(job).await?;
        } else if let Some(ids) = made.and_then(|made| made.unsure.as_ref()) {
            lock.put_unsure_first(ids).await?;
        }
        lock.commit().await
    }
}

impl Lock<'_> {
    async fn add_parts(&mut self, table: &'static str, job: &str, file: &File) -> Result<()> {
        for part in 0i64.. {
            self.pause_if_due().await?;
            let mut bytes = Vec::new();
            if file.take(PART_BYTES).read_to_end(&mut bytes).map_err(anyhow::Error::from)? == 0 {
                break;
            }
            let add = sqlx::query(AssertSqlSafe(format!(
                "INSERT INTO {table} (job, part, bytes) VALUES ($1, $2, $3)"
            )));
            add.bind(job).bind(part).bind(bytes).execute(self.connection()).await?;
        }
        Ok(())
    }
}
