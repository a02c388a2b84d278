//! Reading answers back for the owner's figures, and the owner's rulings on them.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use r2a_shared::api::{Disagreement, Opinion, Settlement};
use r2a_shared::text::Span;
use sqlx::AnyExecutor;

use super::projects::RightAnswer;
use super::{Error, Lock, Position, Project, ProjectId, Result, Store};

/// An annotation with its item.
pub struct Written {
    pub change: i64,
    pub position: Position,
    pub text: String,
    pub gold_label: Option<String>,
    pub annotator: String,
    pub label: String,
    pub spans: Option<Vec<Span>>,
    pub seconds: Option<f64>,
}

impl Store {
    /// Visits each annotation written after the change `since`, in the order of writing.
    pub async fn written_since(
        &self,
        project: ProjectId,
        since: i64,
        mut visit: impl FnMut(Written),
    ) -> Result<()> {
        let mut rows = sqlx::query_as::<_, (i64, Position, String, Option<String>, String, String, String, Option<i64>)>(
            "SELECT change, annotations.position, text, answer, worker, label, rationales, milliseconds
             FROM annotations CROSS JOIN items WHERE annotations.project = $1 AND change > $2
             AND items.project = $1 AND items.position = annotations.position ORDER BY change, annotations.position",
        )
        .bind(project)
        .bind(since)
        .fetch(&self.readers);
        while let Some((change, position, text, answer, annotator, label, spans, spent)) =
            rows.try_next().await?
        {
            let answer = answer.as_deref().map(serde_json::from_str::<RightAnswer>).transpose()?;
            let gold_label = answer.map(|answer| answer.label);
            let seconds = spent.map(|spent| spent as f64 / 1000.0);
            visit(Written {
                change,
                position,
                text,
                gold_label,
                annotator,
                label,
                spans: serde_json::from_str(&spans)?,
                seconds,
            });
        }
        Ok(())
    }

    /// The settled label at each position.
    pub async fn settlements(&self, project: &Project) -> Result<BTreeMap<Position, String>> {
        let rows =
            sqlx::query_as("SELECT position, label FROM settlements WHERE project = $1").bind(project.id);
        Ok(rows.fetch_all(&self.readers).await?.into_iter().collect())
    }

    /// Their folded names.
    pub async fn excluded_annotators(&self, project: &Project) -> Result<Vec<String>> {
        let names = sqlx::query_scalar("SELECT worker FROM workers WHERE project = $1 AND excluded = 1");
        Ok(names.bind(project.id).fetch_all(&self.readers).await?)
    }

    /// The place of the item with this id, unless it is a gold one.
    pub async fn position_of(&self, project: &Project, id: &str) -> Result<Position> {
        position_of(&self.readers, project.id, id).await
    }

    /// An item with the answers of the annotators who are not excluded.
    pub async fn disagreement(&self, project: &Project, position: Position) -> Result<Disagreement> {
        let (id, text, settled_label) = sqlx::query_as(
            "SELECT name, text, label FROM items LEFT JOIN settlements USING (project, position)
             WHERE project = $1 AND position = $2",
        )
        .bind(project.id)
        .bind(position)
        .fetch_one(&self.readers)
        .await?;
        let rows: Vec<(String, String, String, Option<String>)> = sqlx::query_as(
            "SELECT name, label, rationales, note FROM annotations JOIN workers USING (project, worker)
             WHERE project = $1 AND position = $2 AND excluded = 0 ORDER BY label, worker",
        )
        .bind(project.id)
        .bind(position)
        .fetch_all(&self.readers)
        .await?;
        let opinion = |(annotator, label, spans, note): (_, _, String, _)| {
            Ok(Opinion {
                worker: annotator,
                note,
                label,
                rationales: serde_json::from_str::<Option<_>>(&spans)?.unwrap_or_default(),
            })
        };
        Ok(Disagreement {
            id,
            text,
            settled_label,
            opinions: rows.into_iter().map(opinion).collect::<Result<_>>()?,
        })
    }

    /// No annotation changes. Training reads only those that agree.
    pub async fn settle(&self, project: &Project, settlement: &Settlement) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        lock.settle(settlement).await?;
        lock.commit().await
    }
}

impl Lock<'_> {
    pub(super) async fn settle(&mut self, settlement: &Settlement) -> Result<()> {
        let project = self.project.id;
        let position = position_of(self.connection(), project, &settlement.id).await?;
        let change = |statement| sqlx::query(statement).bind(project).bind(position);
        let change = match &settlement.label {
            Some(label) => change(
                "INSERT INTO settlements (project, position, label) VALUES ($1, $2, $3)
                 ON CONFLICT (project, position) DO UPDATE SET label = $3",
            )
            .bind(self.project.label(label)?),
            None => change("DELETE FROM settlements WHERE project = $1 AND position = $2"),
        };
        change.execute(self.connection()).await?;
        self.restart_jobs().await
    }
}

async fn position_of(database: impl AnyExecutor<'_>, project: ProjectId, id: &str) -> Result<Position> {
    let item =
        sqlx::query_scalar("SELECT position FROM items WHERE project = $1 AND name = $2 AND answer IS NULL");
    let position = item.bind(project).bind(id).fetch_optional(database).await?;
    position.ok_or_else(|| Error::NotFound(format!("the project has no item {id:?}")))
}
