//! Bringing rows into a project: all of them or none, and nothing twice.

mod adding;
mod checks;
mod staging;

use r2a_formats::{BadRows, Rows, Warnings};
use r2a_shared::api::ItemKind;
use serde::Deserialize;
use sqlx::{AnyConnection, Connection, Executor};
use staging::Staging;
pub(super) use staging::{MAX_ROWS, answered_question};

use super::long_write::Unfinished;
use super::uploads::{NewUpload, Repeats};
use super::{Error, Lock, Position, Project, Result, Store, Time};

/// An import of up to this many rows may use nested-loop joins, which need not read the whole project.
const FEW_ROWS: u64 = 1000;

/// What to make of imported rows.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(default)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ImportOptions {
    /// What the rows are for. A gold or practice row's label and highlights are its right answer.
    #[serde(rename = "as")]
    #[cfg_attr(feature = "openapi", param(inline))]
    pub kind: ItemKind,
    /// Whose annotations the rows are that have a label and no annotator.
    pub annotator: Option<String>,
    /// Whether a row with no text makes no item, and is not a fault. The sheet keeps it.
    pub skip_empty: bool,
}

/// How many rows an import had, and what they gave the project that it did not have.
#[derive(Debug, Default, PartialEq)]
pub struct Added {
    pub rows: u64,
    pub items: u64,
    pub annotations: u64,
    pub unattributed_labels: u64,
}

/// A file whose rows are in a connection's temporary tables.
struct Staged {
    kind: ItemKind,
    rows: u64,
    upload: NewUpload,
    bad: BadRows,
}

impl Store {
    /// It adds to `warnings`, as the reader of `rows` does. The sheet gets whatever cells the reader keeps.
    pub async fn import(
        &self,
        project: &Project,
        rows: Rows,
        importing: &ImportOptions,
        warnings: &Warnings,
        now: Time,
    ) -> Result<Added> {
        // A connection of its own, whose temporary tables end with it.
        let mut connection = self.engine.connect().await?;
        connection.execute(self.engine.more_memory()).await?;
        let mut bad = BadRows::default();
        let mut transaction = connection.begin().await?;
        let mut upload = NewUpload::new(&mut transaction, &self.engine).await?;
        let staging = Staging { project, importing, warnings, now, engine: &self.engine };
        let rows = staging.stage(&mut transaction, rows, &mut upload, &mut bad).await?;
        transaction.commit().await?;
        self.engine
            .analyze(&mut connection, "new_items, new_annotations, new_responses, new_labels, new_rows")
            .await?;
        if rows > FEW_ROWS {
            connection.execute(self.engine.before_large_joins()).await?;
        }
        checks::clashes_within(&mut connection, &mut bad).await?;
        let mut notes = Vec::new();
        if importing.kind == ItemKind::Work {
            notes.extend(checks::repeats(&mut connection).await?);
            if project.work_items > 0 {
                notes.extend(checks::under_other_ids(&mut connection, project).await?);
            }
        }
        let staged = Staged { kind: importing.kind, rows, upload, bad };
        let outcome = self.import_staged(&mut connection, project, staged, now).await;
        let closed = connection.close().await;
        if outcome.is_err() {
            // If this fails too, the project's next user does it.
            let _ = self.finish_interrupted().await;
        }
        let (added, known_rows) = outcome?;
        closed?;
        notes.into_iter().chain(known_rows.warning()).for_each(|note| warnings.add_line(note));
        Ok(added)
    }

    async fn import_staged(
        &self,
        connection: &mut AnyConnection,
        project: &Project,
        Staged { kind, rows, upload, mut bad }: Staged,
        now: Time,
    ) -> Result<(Added, Repeats)> {
        let folder = self.lock_folder().await?;
        connection.execute(self.engine.before_locking()).await?;
        let lock = Lock::take(connection.begin().await?, project.id, &self.engine).await?;
        let mut lock = lock.with_folder(folder)?;
        if project.codebook() != lock.project.codebook() {
            return Err(Error::Conflict("the project's codebook changed during the import".into()));
        }
        let last = lock.last_position().await?;
        lock.begin_long_write(Unfinished::Import { last: last.0 }).await?;
        lock.start_reading().await?;
        lock.clashes_with_stored(kind, &mut bad).await?;
        lock.start_writing().await?;
        if let Err(refusal) = bad.none() {
            lock.commit().await?;
            return Err(refusal.into());
        }
        let added = lock.add_staged(kind, rows, &upload, last, now).await?;
        lock.commit().await?;
        Ok(added)
    }
}

impl Lock<'_> {
    pub(super) async fn last_position(&mut self) -> Result<Position> {
        let last = sqlx::query_scalar("SELECT COALESCE(MAX(position), 0) FROM items WHERE project = $1");
        Ok(last.bind(self.project.id).fetch_one(self.connection()).await?)
    }

    pub(super) async fn count_items(&mut self, kind: ItemKind, more: i64) -> Result<()> {
        let of_kind = |wanted| if kind == wanted { more } else { 0 };
        sqlx::query(
            "UPDATE projects SET work_items = work_items + $2, gold_items = gold_items + $3, text_changes = text_changes + 1
             WHERE id = $1",
        )
        .bind(self.project.id)
        .bind(of_kind(ItemKind::Work))
        .bind(of_kind(ItemKind::Gold))
        .execute(self.connection())
        .await?;
        Ok(())
    }
}
