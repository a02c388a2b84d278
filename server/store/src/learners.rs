//! Which server runs each project's model, and how any replica asks it something.

use r2a_shared::api::{LearnerState, LearnerStatus};
use sqlx::{AnyExecutor, AssertSqlSafe};

use super::{ProjectId, Result, Store, Time, random_hex};

/// A server that has been silent for so long has lost its claim.
const HELD_SECONDS: u32 = 10;
/// A model that has failed is not tried again sooner.
const RETRY_SECONDS: u32 = 60;
/// Nobody is waiting for an older request's reply.
const REQUEST_MILLISECONDS: i64 = 30_000;

/// That nobody holds the row of `learners` at the time `$1`. One held far ahead is from before the clock was put back.
const IS_FREE: &str = "(learners.held_until <= $1 OR learners.held_until > $1 + 120000)";

/// The right to run one project's model.
#[derive(Clone)]
pub struct LearnerClaim {
    pub project: ProjectId,
    holder: String,
}

impl LearnerClaim {
    pub(super) async fn holds(&self, database: impl AnyExecutor<'_>) -> Result<bool> {
        let held = sqlx::query("SELECT project FROM learners WHERE project = $1 AND holder = $2");
        Ok(held.bind(self.project).bind(&self.holder).fetch_optional(database).await?.is_some())
    }
}

impl Store {
    /// A project whose model nobody runs, although it has a request, or chooses the texts and there is news.
    pub async fn wanted_learner(&self, now: Time) -> Result<Option<ProjectId>> {
        let wanted = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT id FROM projects LEFT JOIN learners ON learners.project = projects.id
             WHERE (holder IS NULL OR {IS_FREE}) AND unfinished IS NULL AND (
                is_model_order = 1 AND work_items > 0 AND change > COALESCE(seen_change, 0)
                OR id IN (SELECT project FROM learner_requests WHERE reply IS NULL AND created_at > $1 - $2))
             ORDER BY COALESCE(held_until, 0) LIMIT 1"
        )));
        Ok(wanted.bind(now.0).bind(REQUEST_MILLISECONDS).fetch_optional(&self.readers).await?)
    }

    /// `None` if another server was quicker.
    pub async fn claim_learner(&self, project: ProjectId, now: Time) -> Result<Option<LearnerClaim>> {
        let holder = random_hex::<8>();
        let claim = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO learners (project, holder, held_until) SELECT id, $3, $4 FROM projects WHERE id = $2
             ON CONFLICT (project) DO UPDATE SET holder = $3, held_until = $4, ranked = -1, texts_read = 0, error = NULL
             WHERE {IS_FREE}"
        )));
        let claim = claim.bind(now.0).bind(project).bind(&holder).bind(now.after(HELD_SECONDS).0);
        let is_claimed = claim.execute(&self.writers).await?.rows_affected() > 0;
        Ok(is_claimed.then_some(LearnerClaim { project, holder }))
    }

    /// Renews the claim, and says whether it still holds.
    pub async fn keep_learner(&self, claim: &LearnerClaim, now: Time) -> Result<bool> {
        let kept = sqlx::query("UPDATE learners SET held_until = $3 WHERE project = $1 AND holder = $2");
        let kept = kept.bind(claim.project).bind(&claim.holder).bind(now.after(HELD_SECONDS).0);
        Ok(kept.execute(&self.writers).await?.rows_affected() > 0)
    }

    /// Stores the counts of a model that is running.
    pub async fn report_learner(&self, claim: &LearnerClaim, status: &LearnerStatus) -> Result<()> {
        sqlx::query(
            "UPDATE learners SET ranked = $3, texts_read = $4, learnt = $5 WHERE project = $1 AND holder = $2",
        )
        .bind(claim.project)
        .bind(&claim.holder)
        .bind(status.ranked as i64)
        .bind(status.read as i64)
        .bind(status.learnt as i64)
        .execute(&self.writers)
        .await?;
        Ok(())
    }

    /// Gives the claim up. The model is wanted again once the project is past the change `seen`, or at once without one.
    pub async fn release_learner(&self, claim: &LearnerClaim, seen: Option<i64>) -> Result<()> {
        let released = sqlx::query(
            "UPDATE learners SET holder = '', held_until = 0, seen_change = $3 WHERE project = $1 AND holder = $2",
        );
        released
            .bind(claim.project)
            .bind(&claim.holder)
            .bind(seen.unwrap_or(0))
            .execute(&self.writers)
            .await?;
        Ok(())
    }

    /// Makes the order random, and gives the claim up for a while.
    pub async fn fail_learner(&self, claim: &LearnerClaim, cause: &str, now: Time) -> Result<()> {
        self.queue_chosen(claim, &[]).await?;
        sqlx::query(
            "UPDATE learners SET holder = '', held_until = $3, error = $4, seen_change = (SELECT change FROM projects WHERE id = $1)
             WHERE project = $1 AND holder = $2",
        )
        .bind(claim.project)
        .bind(&claim.holder)
        .bind(now.after(RETRY_SECONDS).0)
        .bind(cause.replace('\0', ""))
        .execute(&self.writers)
        .await?;
        Ok(())
    }

    pub async fn learner_status(&self, project: ProjectId, now: Time) -> Result<LearnerStatus> {
        let row = sqlx::query_as(
            "SELECT held_until, ranked, texts_read, learnt, error FROM learners WHERE project = $1",
        );
        let row: Option<(i64, i64, i64, i64, Option<String>)> =
            row.bind(project).fetch_optional(&self.readers).await?;
        let (held_until, ranked, read, learnt, error) = row.unwrap_or_default();
        let state = match () {
            () if error.is_some() => LearnerState::Failed,
            () if held_until <= now.0 => LearnerState::Idle,
            () if ranked < 0 => LearnerState::Starting,
            () => LearnerState::Running,
        };
        Ok(LearnerStatus {
            state,
            error,
            ranked: ranked.max(0) as u64,
            read: read as u64,
            learnt: learnt as u64,
        })
    }

    /// Leaves a request for the project's model, and gives its id.
    pub async fn ask_learner(&self, project: ProjectId, request: &str, now: Time) -> Result<String> {
        let id = random_hex::<8>();
        let mut transaction = self.writers.begin().await?;
        let stale = sqlx::query("DELETE FROM learner_requests WHERE ABS(created_at - $1) > $2");
        stale.bind(now.0).bind(REQUEST_MILLISECONDS).execute(&mut *transaction).await?;
        let asked = sqlx::query(
            "INSERT INTO learner_requests (id, project, created_at, request) SELECT $1, id, $3, $4 FROM projects WHERE id = $2",
        );
        asked.bind(&id).bind(project).bind(now.0).bind(request).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn learner_reply(&self, id: &str) -> Result<Option<String>> {
        let reply =
            sqlx::query_scalar::<_, Option<String>>("SELECT reply FROM learner_requests WHERE id = $1");
        Ok(reply.bind(id).fetch_optional(&self.readers).await?.flatten())
    }

    pub async fn end_learner_request(&self, id: &str) -> Result<()> {
        sqlx::query("DELETE FROM learner_requests WHERE id = $1").bind(id).execute(&self.writers).await?;
        Ok(())
    }

    /// Those that have no reply, each with its id.
    pub async fn learner_requests(&self, claim: &LearnerClaim) -> Result<Vec<(String, String)>> {
        let open = sqlx::query_as(
            "SELECT id, request FROM learner_requests WHERE project = $1 AND reply IS NULL ORDER BY created_at",
        );
        Ok(open.bind(claim.project).fetch_all(&self.readers).await?)
    }

    pub async fn reply_as_learner(&self, id: &str, reply: &str) -> Result<()> {
        let replied = sqlx::query("UPDATE learner_requests SET reply = $2 WHERE id = $1");
        replied.bind(id).bind(reply).execute(&self.writers).await?;
        Ok(())
    }
}
