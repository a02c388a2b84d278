//! What the figures need to know of all a project's texts: their ranks, and their rows.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use r2a_formats::{Cell, Cells, fold};
use r2a_shared::api::{OWNER_NAME, REVIEWER_PREFIX};
use sqlx::AnyConnection;

use super::leases::asked;
use super::states::LeaseState;
use super::uploads::column_names;
use super::{Error, Position, Project, Result, Store};

/// That the row of `items` is one of the owner's texts, and not what an undone upload has left behind.
macro_rules! is_in_sheet {
    () => {
        " (answer IS NULL OR was_work = 1) AND (is_uploaded = 0 OR (
            SELECT 1 FROM sheet_rows own WHERE own.project = $1 AND own.position = items.position LIMIT 1) = 1) "
    };
}

/// Some of a codebook's questions, by their places.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Questions(u64);

impl Questions {
    pub fn has(self, question: usize) -> bool {
        self.0 >> question & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn add(&mut self, questions: impl IntoIterator<Item = usize>) {
        questions.into_iter().for_each(|question| self.0 |= 1 << question);
    }
}

/// What has become of the questions on one text.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// By any lease.
    pub asked: Questions,
    pub skipped: Questions,
    /// On a lease, by somebody who is not excluded.
    pub answered: Questions,
    /// By an import that the owner has declared to be a random sample.
    pub declared: Questions,
    /// By any later import.
    pub undeclared: Questions,
}

/// One of the owner's texts, even if it is gold now.
pub struct RankedText {
    pub position: Position,
    pub rank: i64,
    /// How many rows drew for its rank.
    pub draws: u32,
    /// The project's change in which it came.
    pub cohort: i64,
    pub is_drawn: bool,
    pub is_gold: bool,
    pub history: History,
}

async fn histories(connection: &mut AnyConnection, project: &Project) -> Result<HashMap<Position, History>> {
    let mut histories = HashMap::<_, History>::new();
    let leases = sqlx::query_as::<_, (Position, LeaseState, String, i64)>(
        "SELECT position, state, asked, excluded FROM leases JOIN workers USING (project, worker) WHERE project = $1",
    );
    let mut leases = leases.bind(project.id).fetch(&mut *connection);
    while let Some((position, state, questions, excluded)) = leases.try_next().await? {
        let history = histories.entry(position).or_default();
        let questions = asked(project.codebook(), &questions)?;
        match state {
            LeaseState::Skipped => history.skipped.add(questions.clone()),
            LeaseState::Answered if excluded == 0 => history.answered.add(questions.clone()),
            _ => {}
        }
        history.asked.add(questions);
    }
    drop(leases);
    // An answer is imported if its annotator was never asked for it. A name has no control character for JSON to escape.
    let imported = sqlx::query_as::<_, (Position, String, i64)>(
        r#"SELECT position, question, MIN(change) FROM annotations WHERE project = $1 AND worker <> $2 AND worker NOT LIKE $3 AND (
            SELECT 1 FROM leases WHERE project = $1 AND position = annotations.position AND worker = annotations.worker
            AND REPLACE(asked, '"' || REPLACE(REPLACE(question, '\', '\\'), '"', '\"') || '"', '') <> asked LIMIT 1) IS NULL
        GROUP BY position, question"#,
    );
    let mut imported =
        imported.bind(project.id).bind(OWNER_NAME).bind(format!("{REVIEWER_PREFIX}%")).fetch(connection);
    while let Some((position, question, change)) = imported.try_next().await? {
        let History { declared, undeclared, .. } = histories.entry(position).or_default();
        (if change <= project.declared_change { declared } else { undeclared })
            .add(project.codebook().question(&question));
    }
    Ok(histories)
}

impl Store {
    /// In the order of import.
    pub async fn ranked_texts(&self, project: &Project) -> Result<Vec<RankedText>> {
        let (mut transaction, _) = self.snapshot(project).await?;
        let histories = histories(&mut transaction, project).await?;
        let texts = sqlx::query_as(concat!(
            "SELECT position, random_rank, draws, cohort, is_drawn, was_work FROM items WHERE project = $1 AND",
            is_in_sheet!(),
            "ORDER BY position"
        ));
        let text =
            |(position, rank, draws, cohort, is_drawn, is_gold): (Position, i64, i64, i64, i64, i64)| {
                RankedText {
                    position,
                    rank,
                    draws: draws as u32,
                    cohort,
                    is_drawn: is_drawn != 0,
                    is_gold: is_gold != 0,
                    history: histories.get(&position).copied().unwrap_or_default(),
                }
            };
        Ok(texts.bind(project.id).fetch(&mut *transaction).map_ok(text).try_collect().await?)
    }

    /// Visits each row that a share counts, with its text and its cell in `column`. Rows that name an id or an
    /// annotator are about one thing however many there are, so of those only a text's first counts.
    /// The same goes for an upload that brings answers and no new text.
    pub async fn counted_rows(
        &self,
        project: &Project,
        column: Option<&str>,
        mut visit: impl FnMut(Position, Option<&Cell>) -> anyhow::Result<()>,
    ) -> Result<()> {
        type Found = (Position, Option<i64>, Option<i64>, Option<String>);
        let (mut transaction, _) = self.snapshot(project).await?;
        let place = |names: &[String]| {
            names.iter().position(|name| column.is_some_and(|column| fold(column) == fold(name)))
        };
        let names = column_names(project, &mut transaction).await?;
        let places: HashMap<_, _> =
            names.iter().filter_map(|(&upload, names)| Some((upload, place(names)?))).collect();
        let cell = |(_, upload, _, cells): &Found| -> Result<Option<Cell>> {
            let Some((place, cells)) = upload.and_then(|upload| places.get(&upload)).zip(cells.as_ref())
            else {
                return Ok(None);
            };
            Ok(serde_json::from_str::<Cells>(cells)?
                .into_iter()
                .find(|(own, _)| own == place)
                .map(|(_, cell)| cell))
        };
        let with_answers_alone = sqlx::query_scalar(
            "SELECT id FROM uploads WHERE project = $1 AND CASE WHEN (
                SELECT 1 FROM sheet_rows own WHERE project = $1 AND upload = uploads.id AND number > 0 AND position + 0 <> 0 AND (
                    SELECT 1 FROM sheet_rows WHERE project = $1 AND position = own.position AND upload < own.upload LIMIT 1) IS NULL
                LIMIT 1) IS NULL THEN COALESCE(
                (SELECT 1 FROM annotations WHERE project = $1 AND change = uploads.id LIMIT 1),
                (SELECT 1 FROM sheet_rows WHERE project = $1 AND upload = uploads.id AND number > 0 AND answer_cells IS NOT NULL LIMIT 1)
            ) END = 1",
        );
        let with_answers_alone: Vec<i64> =
            with_answers_alone.bind(project.id).fetch_all(&mut *transaction).await?;
        let found = sqlx::query_as::<_, Found>(
            concat!("SELECT items.position, upload, is_keyed, CASE WHEN $2 = 1 THEN cells END FROM items
            LEFT JOIN sheet_rows ON sheet_rows.project = $1 AND sheet_rows.position = items.position AND is_repeat = 0
            WHERE items.project = $1 AND",
is_in_sheet!(), "ORDER BY items.position, upload, number"),
        );
        let mut found = found.bind(project.id).bind(i64::from(column.is_some())).fetch(&mut *transaction);
        let mut next = found.try_next().await?;
        while let Some(position) = next.as_ref().map(|row| row.0) {
            let mut keyed_cell = None;
            let mut is_counted = false;
            while let Some(row) = next.take_if(|row| row.0 == position) {
                if row.2 == Some(0) && row.1.is_some_and(|upload| !with_answers_alone.contains(&upload)) {
                    visit(position, cell(&row)?.as_ref()).map_err(Error::invalid)?;
                    is_counted = true;
                } else if keyed_cell.is_none() {
                    keyed_cell = cell(&row)?;
                }
                next = found.try_next().await?;
            }
            if !is_counted {
                visit(position, keyed_cell.as_ref()).map_err(Error::invalid)?;
            }
        }
        Ok(())
    }

    /// Records, or takes back, the owner's word that the annotations imported so far are of a random sample of the present texts.
    pub async fn declare_sample(&self, project: &Project, is_declared: bool) -> Result<()> {
        let histories = histories(&mut *self.readers.acquire().await?, project).await?;
        if is_declared && histories.values().all(|own| own.declared.is_empty() && own.undeclared.is_empty()) {
            return Err(Error::Conflict(
                "the project has no imported annotations; labels need an annotator to count".into(),
            ));
        }
        let mut lock = self.lock(project.id).await?;
        let declared = sqlx::query("UPDATE projects SET declared_change = change * $2 WHERE id = $1");
        declared.bind(project.id).bind(i64::from(is_declared)).execute(lock.connection()).await?;
        if !is_declared && lock.project.declared_change > 0 {
            // They rest on what has been taken back.
            let stale =
                sqlx::query("DELETE FROM cross_fits WHERE job IN (SELECT id FROM jobs WHERE project = $1)");
            stale.bind(project.id).execute(lock.connection()).await?;
        }
        lock.restart_jobs().await?;
        lock.commit().await
    }

    /// What a training job predicted for the figures. It is empty if there was no random sample.
    pub async fn cross_fit(&self, job: &str) -> Result<Vec<u8>> {
        let parts = sqlx::query_scalar("SELECT bytes FROM cross_fits WHERE job = $1 ORDER BY part").bind(job);
        let parts: Vec<Vec<u8>> = parts.fetch_all(&self.readers).await?;
        Ok(parts.concat())
    }
}
