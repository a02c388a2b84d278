//! Deleting a project for good.

use super::long_write::Unfinished;
use super::{Lock, Project, Result, Store};

const OF_PROJECT: &str = "project = $1";
/// The second part is always true. It makes SQLite delete in the order of the file, which writes each page once.
const OF_ITEMS: &str = "project = $1 AND position > 0";
const OF_JOBS: &str = "job IN (SELECT id FROM jobs WHERE project = $1)";
const OF_BATCHES: &str = "batch IN (SELECT id FROM batches WHERE project = $1)";

/// Each comes before those that it refers to.
const ROWS: [(&str, &str); 18] = [
    ("job_files", OF_JOBS),
    ("cross_fits", OF_JOBS),
    ("jobs", OF_PROJECT),
    ("settlements", OF_PROJECT),
    ("proposals", OF_ITEMS),
    ("annotations", OF_ITEMS),
    ("leases", OF_ITEMS),
    ("batch_keys", OF_BATCHES),
    ("consents", OF_BATCHES),
    ("batches", OF_PROJECT),
    ("bans", OF_PROJECT),
    ("consent_texts", OF_PROJECT),
    ("imported_labels", OF_PROJECT),
    ("sheet_rows", OF_PROJECT),
    ("uploads", OF_PROJECT),
    ("cursors", OF_PROJECT),
    ("workers", OF_PROJECT),
    ("items", OF_ITEMS),
];

impl Store {
    /// Its tokens end and its name is free at once, before its rows are gone.
    pub async fn delete_project(&self, project: &Project) -> Result<()> {
        let mut lock = self.lock_for_long(project.id).await?;
        // Another project's job that learns from this one then fails.
        lock.restart_jobs().await?;
        for statement in [
            "DELETE FROM tokens WHERE project = $1",
            "DELETE FROM learners WHERE project = $1",
            "UPDATE jobs SET state = 'cancelled' WHERE project = $1 AND state IN ('queued', 'running')",
            // No project's name starts with a space.
            "UPDATE projects SET name = ' ' || id, model = NULL, training_model = NULL WHERE id = $1",
        ] {
            sqlx::query(statement).bind(project.id).execute(lock.connection()).await?;
        }
        lock.begin_long_write(Unfinished::Deletion).await?;
        lock.delete_rows().await?;
        lock.commit().await?;
        self.engine.empty_log().await;
        Ok(())
    }
}

impl Lock<'_> {
    pub(super) async fn delete_rows(&mut self) -> Result<()> {
        for (table, condition) in ROWS {
            self.delete_in_steps(table, condition, |query| query).await?;
        }
        sqlx::query("DELETE FROM projects WHERE id = $1")
            .bind(self.project.id)
            .execute(self.connection())
            .await?;
        Ok(())
    }
}
