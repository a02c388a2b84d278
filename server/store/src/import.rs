//! Bringing rows into a project: all of them or none, and nothing twice.

use anyhow::anyhow;
use r2a_formats::{BadRows, Rows, Warnings};
use r2a_shared::api::ItemKind;
use serde::Deserialize;
use sqlx::{Any, AnyConnection, Connection, Executor};

use super::leases::recount;
use super::staging::Staging;
use super::uploads::NewUpload;
use super::{ClashingId, Error, Lock, Position, Project, Result, Store, Time, projects};

const MAX_PRACTICE_ITEMS: usize = 20;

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

/// Finds rows as `(place, id, what it clashes with)`.
type Clashes<'a> = sqlx::query::QueryAs<'a, Any, (String, String, String), sqlx::any::AnyArguments>;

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
        connection
            .execute(self.engine.either("PRAGMA cache_size = -32768", "SET temp_buffers = '32MB'"))
            .await?;
        let mut bad = BadRows::default();
        let mut transaction = connection.begin().await?;
        let mut upload = NewUpload::new(&mut transaction).await?;
        let staging = Staging { project, importing, warnings, now };
        let rows = staging.stage(&mut transaction, rows, &mut upload, &mut bad).await?;
        transaction.commit().await?;
        self.engine.analyze(&mut connection, "new_items, new_annotations, new_labels, new_rows").await?;
        clashes_within(&mut connection, &mut bad).await?;
        let repeats = repeats(&mut connection).await?;
        let renamed = match importing.kind == ItemKind::Work && project.work_items > 0 {
            true => under_other_ids(&mut connection, project).await?,
            false => None,
        };

        connection.execute(self.engine.before_locking()).await?;
        let mut lock = Lock::take(connection.begin().await?, project.id).await?;
        if project.settings.labels.iter().any(|label| !lock.project.settings.labels.contains(label)) {
            return Err(Error::Conflict("the project's labels changed during the import".into()));
        }
        lock.clashes_with_stored(importing.kind, &mut bad).await?;
        bad.none()?;
        let last = lock.last_position().await?;
        let items = lock.add_items(importing.kind, last).await?;
        self.engine.analyze(lock.connection(), "items").await?;
        let known_rows = lock.add_upload(&upload, last, &self.engine, now).await?;
        let annotations = lock.add_annotations().await?;
        let unattributed_labels = lock.keep_unattributed().await?;
        lock.commit().await?;
        connection.close().await?;
        [repeats, renamed, known_rows.warning()]
            .into_iter()
            .flatten()
            .for_each(|warning| warnings.add_line(warning));
        Ok(Added { rows, items, annotations, unattributed_labels })
    }
}

async fn report(
    connection: &mut AnyConnection,
    clashes: Clashes<'_>,
    bad: &mut BadRows,
    cause: impl Fn(String, String) -> anyhow::Error,
) -> Result<()> {
    for (place, name, other) in clashes.bind(BadRows::MAX_LISTED as i64).fetch_all(connection).await? {
        bad.add(cause(name, other).context(place))?;
    }
    Ok(())
}

/// A warning, if some rows add nothing to an earlier one.
async fn repeats(connection: &mut AnyConnection) -> Result<Option<String>> {
    let count: i64 = sqlx::query_scalar(
        "SELECT (SELECT COUNT(*) - COUNT(DISTINCT name) FROM new_items)
            - (SELECT COUNT(*) FROM (SELECT DISTINCT name, worker FROM new_annotations) answers)
            + (SELECT COUNT(DISTINCT name) FROM new_annotations)",
    )
    .fetch_one(connection)
    .await?;
    Ok((count > 0).then(|| format!("{count} of the rows repeat an earlier one, and are annotated with it; an id for each would keep them apart")))
}

/// A warning, if new items have texts that the project has already.
async fn under_other_ids(connection: &mut AnyConnection, project: &Project) -> Result<Option<String>> {
    let count = sqlx::query_scalar(
        "SELECT COUNT(DISTINCT text) FROM items WHERE project = $1 AND kind = 'work' AND text IN (
            SELECT text FROM new_items staged WHERE NOT EXISTS (SELECT 1 FROM items WHERE project = $1 AND name = staged.name))",
    );
    let count: i64 = count.bind(project.id).fetch_one(connection).await?;
    Ok((count > 0).then(|| {
        format!(
            "texts that the project already has under another id: {count}. Each makes a new item, with answers of its own. \
             For rows to share answers, give both files the same ids, or neither any"
        )
    }))
}

async fn clashes_within(connection: &mut AnyConnection, bad: &mut BadRows) -> Result<()> {
    let items = sqlx::query_as(
        "SELECT later.place, later.name, earlier.place
         FROM (SELECT name, MIN(number) AS number FROM new_items GROUP BY name HAVING COUNT(*) > 1) repeated
         JOIN new_items earlier ON earlier.name = repeated.name AND earlier.number = repeated.number
         JOIN new_items later ON later.name = repeated.name
         WHERE later.text <> earlier.text OR later.answer <> earlier.answer ORDER BY later.number LIMIT $1",
    );
    report(connection, items, bad, |name, first| {
        anyhow!("the id {name:?} has another text or answer at {first}")
    })
    .await?;
    let annotations = sqlx::query_as(
        "SELECT later.place, later.worker_name, earlier.place
         FROM (SELECT name, worker, MIN(number) AS number FROM new_annotations GROUP BY name, worker
               HAVING COUNT(*) > 1) repeated
         JOIN new_annotations earlier
            ON earlier.name = repeated.name AND earlier.worker = repeated.worker AND earlier.number = repeated.number
         JOIN new_annotations later ON later.name = repeated.name AND later.worker = repeated.worker
         WHERE later.label <> earlier.label OR later.rationales <> earlier.rationales ORDER BY later.number LIMIT $1",
    );
    report(connection, annotations, bad, |annotator, first| {
        anyhow!("{annotator:?} gives this item another answer at {first}")
    })
    .await
}

impl Lock<'_> {
    async fn clashes_with_stored(&mut self, kind: ItemKind, bad: &mut BadRows) -> Result<()> {
        let items = sqlx::query_as(
            "SELECT place, staged.name, kind FROM new_items staged
             CROSS JOIN items WHERE items.project = $1 AND items.name = staged.name
             AND (items.text <> staged.text OR kind <> $2 AND (was_work = 0 OR $2 <> 'work')) ORDER BY number LIMIT $3",
        );
        let items = items.bind(self.project.id).bind(kind.name());
        report(self.connection(), items, bad, |name, stored| match stored == kind.name() {
            true => ClashingId(name).into(),
            false => anyhow!("the project already has {name:?} as a {stored} item; withdraw it first"),
        })
        .await?;
        let annotations = sqlx::query_as(
            "SELECT place, staged.name, worker_name FROM new_annotations staged CROSS JOIN items CROSS JOIN annotations
             WHERE items.project = $1 AND items.name = staged.name
             AND annotations.project = $1 AND annotations.position = items.position AND annotations.worker = staged.worker
             AND (annotations.label <> staged.label OR annotations.rationales <> staged.rationales)
             ORDER BY number LIMIT $2",
        );
        let annotations = annotations.bind(self.project.id);
        report(self.connection(), annotations, bad, |name, annotator| {
            anyhow!("the project has another answer to {name:?} from {annotator:?}; erase that annotator to replace their answers")
        })
        .await
    }

    async fn last_position(&mut self) -> Result<Position> {
        let last = sqlx::query_scalar("SELECT COALESCE(MAX(position), 0) FROM items WHERE project = $1");
        Ok(last.bind(self.project.id).fetch_one(self.connection()).await?)
    }

    async fn add_items(&mut self, kind: ItemKind, last: Position) -> Result<u64> {
        let project = self.project.id;
        // SQLite needs a WHERE, to know that the ON is not a join's.
        let added = sqlx::query(
            "INSERT INTO items (project, position, name, kind, answer, text, own_cells, is_uploaded)
             SELECT $1, $2 + number, name, $3, answer, text, cells, 1 FROM new_items WHERE TRUE
             ON CONFLICT (project, name) DO NOTHING",
        );
        let added = added
            .bind(project)
            .bind(last)
            .bind(kind.name())
            .execute(self.connection())
            .await?
            .rows_affected();
        self.count_items(kind, added as i64).await?;
        if kind != ItemKind::Work {
            self.correct_right_answers().await?;
        }
        if kind == ItemKind::Practice
            && projects::practice(&mut self.transaction, &self.project).await?.len() > MAX_PRACTICE_ITEMS
        {
            return Err(Error::Invalid(format!(
                "a project may have up to {MAX_PRACTICE_ITEMS} practice items"
            )));
        }
        Ok(added)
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

    /// A right answer is the owner's own, so importing it again corrects it.
    async fn correct_right_answers(&mut self) -> Result<()> {
        let corrected = sqlx::query(
            "UPDATE items SET answer = (SELECT MIN(answer) FROM new_items WHERE name = items.name),
                own_cells = COALESCE((SELECT MIN(cells) FROM new_items WHERE name = items.name), own_cells)
             WHERE project = $1 AND name IN (SELECT name FROM new_items)",
        );
        corrected.bind(self.project.id).execute(self.connection()).await?;
        self.count_erasure().await
    }

    async fn add_annotations(&mut self) -> Result<u64> {
        let project = self.project.id;
        let change = self.project.change;
        let annotators = sqlx::query(
            "INSERT INTO workers (project, worker, name)
             SELECT $1, worker, worker_name FROM new_annotations WHERE TRUE
             ON CONFLICT (project, worker) DO NOTHING",
        );
        annotators.bind(project).execute(self.connection()).await?;
        let added = sqlx::query(
            "INSERT INTO annotations (project, position, worker, label, rationales, milliseconds, attention, model,
                late, created_at, note, change)
             SELECT $1, position, worker, label, rationales, milliseconds, attention, model, late, created_at, note, $2
             FROM new_annotations staged CROSS JOIN items WHERE items.project = $1 AND items.name = staged.name
             ON CONFLICT (project, position, worker) DO NOTHING",
        );
        let added = added.bind(project).bind(change).execute(self.connection()).await?.rows_affected();
        // A ruling comes only with its annotations, so that a repeated import does not undo a later one.
        let excluded: Vec<String> = sqlx::query_scalar(
            "SELECT DISTINCT staged.worker FROM new_annotations staged CROSS JOIN items CROSS JOIN annotations
             WHERE excluded = 1 AND items.project = $1 AND items.name = staged.name AND annotations.project = $1
             AND annotations.position = items.position AND annotations.worker = staged.worker AND change = $2",
        )
        .bind(project)
        .bind(change)
        .fetch_all(self.connection())
        .await?;
        for annotator in excluded {
            self.exclude(&annotator, true).await?;
        }
        let settled = sqlx::query(
            "INSERT INTO settlements (project, position, label)
             SELECT $1, items.position, settled_label FROM new_annotations staged CROSS JOIN items CROSS JOIN annotations
             WHERE settled_label IS NOT NULL AND answer IS NULL AND items.project = $1 AND items.name = staged.name
             AND annotations.project = $1 AND annotations.position = items.position AND annotations.worker = staged.worker
             AND change = $2 ON CONFLICT (project, position) DO NOTHING",
        );
        settled.bind(project).bind(change).execute(self.connection()).await?;
        let counted = sqlx::query(concat!(
            recount!(),
            "answer IS NULL AND position IN (SELECT position FROM annotations WHERE project = $1 AND change = $2)"
        ));
        counted.bind(project).bind(change).execute(self.connection()).await?;
        Ok(added)
    }

    /// Keeps the labels that make no annotation. One that has now made one gets its annotator, and stays so that
    /// a repeated import does not bring it back.
    async fn keep_unattributed(&mut self) -> Result<u64> {
        let mut added = 0;
        for statement in [
            "UPDATE imported_labels SET worker = (SELECT MIN(worker) FROM new_annotations WHERE digest IS NOT NULL)
             WHERE project = $1 AND worker IS NULL AND (position, digest) IN (
                SELECT position, digest FROM new_annotations staged CROSS JOIN items
                WHERE digest IS NOT NULL AND items.project = $1 AND items.name = staged.name)",
            "INSERT INTO workers (project, worker, name) SELECT $1, worker, worker_name FROM new_labels
             WHERE worker IS NOT NULL ON CONFLICT (project, worker) DO NOTHING",
            "INSERT INTO imported_labels (project, position, digest, label, rationales, worker)
             SELECT $1, position, digest, label, rationales, worker
             FROM new_labels staged CROSS JOIN items WHERE items.project = $1 AND items.name = staged.name
             ON CONFLICT (project, position, digest) DO NOTHING",
        ] {
            added = sqlx::query(statement)
                .bind(self.project.id)
                .execute(self.connection())
                .await?
                .rows_affected();
        }
        Ok(added)
    }
}
