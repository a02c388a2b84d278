//! A project's items as the owner browses them.

mod answering;
mod cells;
mod reviewing;

use std::collections::{HashMap, HashSet};

pub use cells::context_of;
use futures_util::TryStreamExt;
use r2a_formats::Cells;
use r2a_shared::api::{Answers, ItemKind, ShownCell};
use sqlx::{AnyConnection, AnyExecutor, AssertSqlSafe};

use super::right_answers::RightAnswers;
use super::uploads::column_names;
use super::{Engine, Error, Position, Project, ProjectId, Response, Result, Store, to_json};

/// An item of any kind.
#[derive(sqlx::FromRow)]
pub struct Text {
    pub position: Position,
    pub name: String,
    pub text: String,
    kind: String,
    answer: Option<String>,
    was_work: i64,
}

/// What a search can find of an item.
pub struct Searchable<'a> {
    pub position: Position,
    pub id: &'a str,
    pub text: &'a str,
    /// Those of all its rows, as `(column, value)`, but for the text's and an annotator's.
    pub cells: &'a [(&'a str, String)],
}

impl Text {
    pub fn is_in_sheet(&self) -> bool {
        self.answer.is_none() || self.was_work != 0
    }

    pub fn right_answer(&self, project: &Project) -> Result<Option<Answers>> {
        Ok(self.stored_answer()?.map(|right| right.answers(project.codebook())))
    }

    fn stored_answer(&self) -> Result<Option<RightAnswers>> {
        self.answer.as_deref().map(RightAnswers::read).transpose()
    }
}

async fn text_named(database: impl AnyExecutor<'_>, project: &Project, id: &str) -> Result<Text> {
    let text =
        sqlx::query_as("SELECT * FROM items WHERE project = $1 AND name = $2").bind(project.id).bind(id);
    text.fetch_optional(database)
        .await?
        .ok_or_else(|| Error::NotFound(format!("the project has no item {id:?}")))
}

/// By id, those of these texts that the project has. Gold and practice items are not among them.
pub(super) async fn positions_of(
    connection: &mut AnyConnection,
    engine: &Engine,
    project: ProjectId,
    ids: &[String],
) -> Result<HashMap<String, Position>> {
    let found = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT name, position FROM items WHERE project = $1 AND name {} AND answer IS NULL",
        engine.among_rows("$2", "TEXT")
    )));
    // PostgreSQL's JSON cannot hold that character, and no id has it.
    let ids: Vec<_> = ids.iter().filter(|id| !id.contains('\0')).map(|id| [id]).collect();
    Ok(found.bind(project).bind(to_json(&ids)).fetch_all(connection).await?.into_iter().collect())
}

impl Store {
    /// Of the texts with these ids, those that the project has.
    pub async fn positions_of(&self, project: &Project, ids: &[String]) -> Result<HashSet<Position>> {
        let mut connection = self.readers.acquire().await?;
        Ok(positions_of(&mut connection, &self.engine, project.id, ids).await?.into_values().collect())
    }

    /// Each text to annotate, with its cohort. A removed text's position may be used again, but not with that.
    pub async fn work_positions(&self, project: &Project) -> Result<Vec<(Position, i64)>> {
        let (mut transaction, _) = self.snapshot(project).await?;
        let found =
            sqlx::query_as("SELECT position, cohort FROM items WHERE project = $1 AND answer IS NULL");
        Ok(found.bind(project.id).fetch_all(&mut *transaction).await?)
    }

    /// The first `length` code points of each of these texts that is still there.
    pub async fn starts_of(
        &self,
        project: &Project,
        positions: &[Position],
        length: i32,
    ) -> Result<HashMap<Position, String>> {
        let found = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT position, SUBSTR(text, 1, $3) FROM items WHERE project = $1 AND position {}",
            self.engine.among_rows("$2", "BIGINT")
        )));
        let positions: Vec<_> = positions.iter().map(|position| [position.0]).collect();
        let found = found.bind(project.id).bind(to_json(&positions)).bind(length);
        Ok(found.fetch_all(&self.readers).await?.into_iter().collect())
    }

    pub async fn text_named(&self, project: &Project, id: &str) -> Result<Text> {
        text_named(&self.readers, project, id).await
    }

    /// `None` if it has just been removed.
    pub async fn text_at(&self, project: &Project, position: Position) -> Result<Option<Text>> {
        let text = sqlx::query_as("SELECT * FROM items WHERE project = $1 AND position = $2");
        Ok(text.bind(project.id).bind(position).fetch_optional(&self.readers).await?)
    }

    /// How many imported rows an item has, and the first one's other cells.
    pub async fn rows_of(&self, project: &Project, position: Position) -> Result<(u64, Vec<ShownCell>)> {
        let mut connection = self.readers.acquire().await?;
        let rows = sqlx::query_scalar(
            "SELECT COUNT(*) FROM sheet_rows WHERE project = $1 AND position = $2 AND is_repeat = 0",
        );
        let rows: i64 = rows.bind(project.id).bind(position).fetch_one(&mut *connection).await?;
        Ok((rows as u64, cells::cells_of(&mut connection, project.id, position).await?))
    }

    /// The items on which an annotator has left a note.
    pub async fn with_notes(&self, project: &Project) -> Result<HashSet<Position>> {
        let noted =
            sqlx::query_scalar("SELECT position FROM annotations WHERE project = $1 AND note IS NOT NULL");
        Ok(noted.bind(project.id).fetch_all(&self.readers).await?.into_iter().collect())
    }

    /// The kind and the right answers of each gold or practice item.
    pub async fn right_answers(
        &self,
        project: &Project,
    ) -> Result<HashMap<Position, (ItemKind, Vec<Response>)>> {
        let mut labels = HashMap::new();
        for kind in [ItemKind::Gold, ItemKind::Practice] {
            let answers = sqlx::query_as::<_, (Position, String)>(
                "SELECT position, answer FROM items WHERE project = $1 AND kind = $2",
            );
            for (position, answer) in
                answers.bind(project.id).bind(kind.name()).fetch_all(&self.readers).await?
            {
                labels.insert(position, (kind, RightAnswers::read(&answer)?.responses(project.codebook())));
            }
        }
        Ok(labels)
    }

    /// Visits every item, in the order of import.
    pub async fn searchable(
        &self,
        project: &Project,
        mut visit: impl FnMut(Searchable) -> anyhow::Result<()>,
    ) -> Result<()> {
        type Found = (Position, String, String, Option<i64>, Option<String>);
        let (mut transaction, _) = self.snapshot(project).await?;
        let names = column_names(project, &mut transaction).await?;
        let found = sqlx::query_as::<_, Found>(
            "SELECT items.position, name, text, upload, cells FROM items
             LEFT JOIN sheet_rows ON sheet_rows.project = $1 AND sheet_rows.position = items.position AND is_repeat = 0
             WHERE items.project = $1 ORDER BY items.position",
        );
        let mut found = found.bind(project.id).fetch(&mut *transaction);
        let mut next = found.try_next().await?;
        while let Some((position, id, text, ..)) = next.clone() {
            let mut cells = Vec::new();
            while let Some((.., upload, stored)) = next.take_if(|row| row.0 == position) {
                if let Some((upload, stored)) = upload.zip(stored) {
                    let stored = serde_json::from_str::<Cells>(&stored)?.into_iter();
                    cells
                        .extend(stored.map(|(column, cell)| (&names[&upload][column][..], cell.to_string())));
                }
                next = found.try_next().await?;
            }
            visit(Searchable { position, id: &id, text: &text, cells: &cells })?;
        }
        Ok(())
    }
}
