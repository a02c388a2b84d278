//! Copying an import's staged rows into its project, and taking them out again if it was interrupted.

use std::ops::RangeInclusive;

use r2a_formats::BadRows;
use r2a_shared::api::ItemKind;

use super::Added;
use crate::long_write::Unfinished;
use crate::right_answers::{RightAnswer, RightAnswers};
use crate::uploads::{NewUpload, Repeats};
use crate::{Error, Lock, Position, Result, Time, projects, to_json};

const MAX_PRACTICE_ITEMS: usize = 20;

/// An item's right answers as they will be stored, with any cells that its row has.
struct Correction {
    position: Position,
    answer: String,
    cells: Option<String>,
}

impl Lock<'_> {
    /// The staged rows are numbered from 1 to `rows`, and `last` is the project's highest position.
    pub(super) async fn add_staged(
        &mut self,
        kind: ItemKind,
        rows: u64,
        upload: &NewUpload,
        last: Position,
        now: Time,
    ) -> Result<(Added, Repeats)> {
        let numbers = 1..=rows as i64;
        let items = self.add_items(kind, numbers.clone(), last).await?;
        let corrections = match kind {
            ItemKind::Work => Vec::new(),
            ItemKind::Gold | ItemKind::Practice => self.add_right_answers(kind, last).await?,
        };
        let mut repeats = Repeats::default();
        if !self.has_same_upload(upload).await? {
            repeats = self.add_upload(upload, last, now).await?;
            if last > Position(0) {
                self.detach_repeated_answers(numbers.clone()).await?;
            }
        }
        let annotations = self.add_annotations(numbers.clone()).await?;
        let unattributed_labels = self.keep_unattributed(numbers).await?;
        let has_repeated_texts = kind == ItemKind::Work && items < rows;
        if has_repeated_texts {
            self.rank_repeated_texts(self.project.change, last).await?;
        }
        self.start_reading().await?;
        let excluded = self.newly_excluded().await?;
        let redraws_earlier_texts =
            has_repeated_texts && last > Position(0) && (items > 0 || annotations + unattributed_labels == 0);
        if redraws_earlier_texts {
            self.draw_for_earlier_texts(last).await?;
        }
        self.start_writing().await?;

        // These changes could not be undone, so they are committed together, and from then on the import stands.
        self.begin_long_write(Unfinished::Recount).await?;
        self.count_items(kind, items as i64).await?;
        self.forget_cursors().await?;
        for correction in &corrections {
            self.set_right_answers(correction).await?;
        }
        if kind != ItemKind::Work {
            self.count_erasure().await?;
        }
        if redraws_earlier_texts {
            self.rank_earlier_texts().await?;
        }
        let mut is_any_excluded = false;
        for annotator in excluded {
            is_any_excluded |= self.set_excluded(&annotator, true).await?;
        }
        match is_any_excluded {
            true => self.recount_all().await?,
            false => {
                self.recount_found(
                    "SELECT DISTINCT position FROM annotations
                     WHERE project = $1 AND change = (SELECT change FROM projects WHERE id = $1)",
                )
                .await?
            }
        }
        Ok((Added { rows, items, annotations, unattributed_labels }, repeats))
    }

    /// Removes all that [`Self::add_staged`] had committed.
    pub(crate) async fn undo_import(&mut self, last: Position) -> Result<()> {
        let change = self.project.change;
        let positions = 1..=self.last_position().await?.0;
        self.delete_in_steps("annotations", "project = $1 AND change = $2", |query| query.bind(change))
            .await?;
        for statement in [
            "DELETE FROM settlements WHERE project = $1 AND position BETWEEN $2 AND $3 AND added_in = $4",
            "DELETE FROM imported_labels WHERE project = $1 AND position BETWEEN $2 AND $3 AND added_in = $4",
            "UPDATE imported_labels SET worker = NULL, attributed_in = NULL
             WHERE project = $1 AND position BETWEEN $2 AND $3 AND attributed_in = $4",
        ] {
            self.execute_in_steps(positions.clone(), statement, |query| query.bind(change)).await?;
        }
        self.delete_upload(change).await?;
        self.delete_in_steps("workers", "project = $1 AND added_in = $2", |query| query.bind(change)).await?;
        self.delete_in_steps("items", "project = $1 AND position > $2", |query| query.bind(last)).await
    }

    async fn add_items(
        &mut self,
        kind: ItemKind,
        numbers: RangeInclusive<i64>,
        last: Position,
    ) -> Result<u64> {
        let statement = format!(
            "INSERT INTO items (project, position, name, kind, answer, text, own_cells, is_uploaded, random_rank, draws, cohort, turn)
             SELECT $1, $4 + number, name, $5, CASE WHEN answer IS NOT NULL THEN '[]' END, text, cells, 1, {}, 1, $6, ($4 + number) * $7
             FROM new_items WHERE number BETWEEN $2 AND $3 ON CONFLICT (project, name) DO NOTHING",
            self.engine.random_rank()
        );
        let change = self.project.change;
        let turn_factor = if kind == ItemKind::Work { self.turn_factor() } else { 1 };
        let added = self
            .execute_in_steps(numbers, &statement, |query| {
                query.bind(last).bind(kind.name()).bind(change).bind(turn_factor)
            })
            .await?;
        self.engine.analyze(&mut self.transaction, "items").await?;
        Ok(added)
    }

    /// Gives the new items their right answers, and returns the corrections to earlier items'.
    async fn add_right_answers(&mut self, kind: ItemKind, last: Position) -> Result<Vec<Correction>> {
        self.start_reading().await?;
        let corrections = self.corrections().await?;
        if kind == ItemKind::Practice
            && projects::practice(&mut self.transaction, &self.project).await?.len() > MAX_PRACTICE_ITEMS
        {
            return Err(Error::Invalid(format!(
                "a project may have up to {MAX_PRACTICE_ITEMS} practice items"
            )));
        }
        self.start_writing().await?;
        let (new, earlier): (Vec<_>, _) = corrections.into_iter().partition(|own| own.position > last);
        for correction in &new {
            self.pause_if_due().await?;
            self.set_right_answers(correction).await?;
        }
        Ok(earlier)
    }

    /// A right answer is the owner's own, so importing one again corrects it. Those to other questions stay.
    async fn corrections(&mut self) -> Result<Vec<Correction>> {
        let rows = sqlx::query_as(
            "SELECT position, items.answer, place, staged.answer, NULLIF(cells, own_cells) FROM new_items staged CROSS JOIN items
             WHERE items.project = $1 AND items.name = staged.name ORDER BY position, number",
        );
        let rows: Vec<(Position, String, String, String, Option<String>)> =
            rows.bind(self.project.id).fetch_all(self.connection()).await?;
        let mut bad = BadRows::default();
        let mut corrections = Vec::new();
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            let (position, stored, place, _, cells) = &rows[0];
            let given = rows
                .iter()
                .map(|row| serde_json::from_str(&row.3))
                .collect::<Result<Vec<RightAnswer>, _>>()?;
            let mut right = RightAnswers::read(stored)?;
            right.0.retain(|earlier| given.iter().all(|new| new.question != earlier.question));
            right.0.extend(given);
            if let Err(fault) = right.checked(self.project.codebook()) {
                bad.add(fault.context(place.clone()))?;
            }
            let answer = to_json(&right);
            if answer != *stored || cells.is_some() {
                corrections.push(Correction { position: *position, answer, cells: cells.clone() });
            }
        }
        bad.none()?;
        Ok(corrections)
    }

    async fn set_right_answers(&mut self, correction: &Correction) -> Result<()> {
        let set = sqlx::query(
            "UPDATE items SET answer = $3, own_cells = COALESCE($4, own_cells) WHERE project = $1 AND position = $2",
        );
        let set = set.bind(self.project.id).bind(correction.position).bind(&correction.answer);
        set.bind(&correction.cells).execute(self.connection()).await?;
        Ok(())
    }

    /// A stored answer or label that this file has too must outlast the undoing of the upload that it came with.
    async fn detach_repeated_answers(&mut self, numbers: RangeInclusive<i64>) -> Result<()> {
        let labels_in = |table: &str| {
            format!(
                "SELECT project, position, digest FROM {table} staged CROSS JOIN items
                 WHERE number BETWEEN $2 AND $3 AND items.project = $1 AND items.name = staged.name"
            )
        };
        let detach_labels = |labels: &str| {
            format!(
                "UPDATE imported_labels SET added_in = NULL WHERE added_in < $4 AND (project, position, digest) IN ({labels})"
            )
        };
        let mut statements = Vec::new();
        if self.has_rows("SELECT 1 FROM new_annotations LIMIT 1").await? {
            statements.push(
                "UPDATE annotations SET from_upload = NULL WHERE from_upload < $4 AND (project, position, worker, question) IN (
                    SELECT project, position, worker, question FROM new_responses staged CROSS JOIN items
                    WHERE number BETWEEN $2 AND $3 AND items.project = $1 AND items.name = staged.name)"
                    .into(),
            );
            // An import that makes no upload only says whose these labels are.
            statements.push(
                detach_labels(&labels_in("new_annotations"))
                    + " AND EXISTS (SELECT 1 FROM uploads WHERE project = $1 AND id = $4)",
            );
        }
        if self.has_rows("SELECT 1 FROM new_labels LIMIT 1").await? {
            let labels = labels_in("new_labels");
            statements.push(detach_labels(&labels));
            statements.push(format!(
                "UPDATE annotations SET from_upload = NULL WHERE from_upload < $4 AND (project, position, worker) IN (
                    SELECT project, position, worker FROM imported_labels WHERE (project, position, digest) IN ({labels}))"
            ));
        }
        let change = self.project.change;
        for statement in statements {
            self.execute_in_steps(numbers.clone(), &statement, |query| query.bind(change)).await?;
        }
        Ok(())
    }

    /// Counts each annotator's answers to an item once. One that is made of an imported label goes with that label's upload.
    async fn add_annotations(&mut self, numbers: RangeInclusive<i64>) -> Result<u64> {
        if !self.has_rows("SELECT 1 FROM new_annotations LIMIT 1").await? {
            return Ok(0);
        }
        let change = self.project.change;
        for statement in [
            "INSERT INTO workers (project, worker, name, added_in)
             SELECT $1, worker, worker_name, $4 FROM new_annotations WHERE number BETWEEN $2 AND $3
             ON CONFLICT (project, worker) DO NOTHING",
            "INSERT INTO annotations (project, position, worker, question, choices, milliseconds, attention, model,
                 late, created_at, note, change, from_upload)
             SELECT $1, position, worker, question, choices, milliseconds, attention, model, late, created_at, note, $4,
                 (SELECT CASE WHEN COUNT(*) = 0 THEN $4 ELSE MIN(added_in) END FROM imported_labels
                  WHERE project = $1 AND position = items.position AND digest = staged.digest)
             FROM new_responses staged CROSS JOIN items
             WHERE number BETWEEN $2 AND $3 AND items.project = $1 AND items.name = staged.name
             ON CONFLICT (project, position, worker, question) DO NOTHING",
        ] {
            self.execute_in_steps(numbers.clone(), statement, |query| query.bind(change)).await?;
        }
        self.engine.analyze(&mut self.transaction, "annotations").await?;
        // A ruling comes only with its annotations, so that a repeated import does not undo a later one.
        let settlements = "INSERT INTO settlements (project, position, question, choices, added_in, reviewed_in)
             SELECT $1, items.position, staged.question, settled, $4, CASE WHEN is_review = 1 THEN change END
             FROM new_responses staged CROSS JOIN items CROSS JOIN annotations
             WHERE number BETWEEN $2 AND $3 AND settled IS NOT NULL AND answer IS NULL
             AND items.project = $1 AND items.name = staged.name AND annotations.project = $1
             AND annotations.position = items.position AND annotations.worker = staged.worker
             AND annotations.question = staged.question AND change = $4 ON CONFLICT (project, position, question) DO NOTHING";
        self.execute_in_steps(numbers, settlements, |query| query.bind(change)).await?;
        self.start_reading().await?;
        let added = sqlx::query_scalar(
            "SELECT COUNT(*) FROM (SELECT DISTINCT position, worker FROM annotations WHERE project = $1 AND change = $2) AS added",
        );
        let added: i64 = added.bind(self.project.id).bind(change).fetch_one(self.connection()).await?;
        self.start_writing().await?;
        Ok(added as u64)
    }

    /// Those whom the file marks as excluded, in a row that has become an annotation.
    async fn newly_excluded(&mut self) -> Result<Vec<String>> {
        let excluded = sqlx::query_scalar(
            "SELECT DISTINCT staged.worker FROM new_responses staged CROSS JOIN items CROSS JOIN annotations
             WHERE excluded = 1 AND items.project = $1 AND items.name = staged.name AND annotations.project = $1
             AND annotations.position = items.position AND annotations.worker = staged.worker AND change = $2",
        );
        Ok(excluded.bind(self.project.id).bind(self.project.change).fetch_all(self.connection()).await?)
    }

    /// Keeps the labels that make no annotation. One that has now made one gets its annotator, and stays so that
    /// a repeated import does not bring it back.
    async fn keep_unattributed(&mut self, numbers: RangeInclusive<i64>) -> Result<u64> {
        let change = self.project.change;
        let mut statements = Vec::new();
        if self.has_rows("SELECT 1 FROM new_annotations LIMIT 1").await? {
            statements.push(
                "UPDATE imported_labels SET attributed_in = $4,
                    worker = (SELECT MIN(worker) FROM new_annotations WHERE number BETWEEN $2 AND $3 AND digest IS NOT NULL)
                 WHERE worker IS NULL AND (project, position, digest) IN (
                    SELECT project, position, digest FROM new_annotations staged CROSS JOIN items
                    WHERE number BETWEEN $2 AND $3 AND digest IS NOT NULL AND items.project = $1 AND items.name = staged.name)",
            );
        }
        let has_labels = self.has_rows("SELECT 1 FROM new_labels LIMIT 1").await?;
        statements.extend(has_labels.then_some(
            "INSERT INTO workers (project, worker, name, added_in) SELECT $1, worker, worker_name, $4 FROM new_labels
             WHERE number BETWEEN $2 AND $3 AND worker IS NOT NULL ON CONFLICT (project, worker) DO NOTHING",
        ));
        for statement in statements {
            self.execute_in_steps(numbers.clone(), statement, |query| query.bind(change)).await?;
        }
        if !has_labels {
            return Ok(0);
        }
        let labels = "INSERT INTO imported_labels (project, position, digest, question, label, rationales, worker, added_in)
             SELECT $1, position, digest, question, label, rationales, worker, $4 FROM new_labels staged CROSS JOIN items
             WHERE number BETWEEN $2 AND $3 AND items.project = $1 AND items.name = staged.name
             ON CONFLICT (project, position, digest) DO NOTHING";
        self.execute_in_steps(numbers, labels, |query| query.bind(change)).await
    }

    async fn has_rows(&mut self, query: &'static str) -> Result<bool> {
        Ok(sqlx::query(query).fetch_optional(self.connection()).await?.is_some())
    }
}
