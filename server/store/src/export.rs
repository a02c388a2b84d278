//! Reading a project's work back out.

use futures_util::TryStreamExt;
use r2a_formats::{Details, Label, Place, Row, Rulings};
use r2a_shared::text::Span;
use serde::Deserialize;

use super::projects::RightAnswer;
use super::{Position, Project, ProjectId, Result, Store};

/// Which of a project's rows to export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Exported {
    /// A row for each annotation, but for those of gold items
    #[default]
    Annotations,
    /// A row for each answer to a gold item, with its gold_label
    Gold,
    /// A row for each skip, with its skip_reason
    Skips,
    /// A row for each item, with any imported label that has no annotator
    Items,
    /// A row for each imported label that has no annotator
    Unattributed,
    /// A row for each item, with its text alone
    Texts,
    /// What the console trains on: without excluded annotators, and with settled labels
    Training,
    /// A row for each item that has nothing to train on
    Remaining,
}

/// The annotations of the project `$1` that meet a condition.
macro_rules! annotations_where {
    ($condition:literal) => {
        concat!(
            "SELECT items.name, text, answer, workers.name AS annotator, annotations.label, rationales, milliseconds,
                created_at, attention, model, late, note, excluded, settlements.label AS settled_label
             FROM annotations CROSS JOIN items CROSS JOIN workers
             LEFT JOIN settlements ON settlements.project = $1 AND settlements.position = items.position
             WHERE annotations.project = $1 AND items.project = $1 AND items.position = annotations.position
             AND workers.project = $1 AND workers.worker = annotations.worker AND ",
            $condition,
            " ORDER BY annotations.position, annotations.worker"
        )
    };
}

impl Exported {
    fn queries(self) -> &'static [&'static str] {
        match self {
            Self::Annotations => &[annotations_where!("answer IS NULL")],
            Self::Gold => &[annotations_where!("answer IS NOT NULL")],
            // `Rulings` chooses among these.
            Self::Training => &[
                annotations_where!("answer IS NULL"),
                "SELECT name, text, label AS settled_label FROM settlements JOIN items USING (project, position)
                 WHERE project = $1 AND NOT EXISTS (SELECT 1 FROM annotations WHERE project = $1 AND position = items.position)
                 ORDER BY position",
            ],
            Self::Skips => &["SELECT items.name, text, workers.name AS annotator, skip_reason
                 FROM leases CROSS JOIN items CROSS JOIN workers WHERE leases.project = $1 AND state = 'skipped'
                 AND items.project = $1 AND items.position = leases.position
                 AND workers.project = $1 AND workers.worker = leases.worker ORDER BY leases.position, leases.worker"],
            Self::Items => &["SELECT items.name, text, label, rationales, workers.name AS annotator FROM items
                 LEFT JOIN imported_labels kept ON kept.project = $1 AND kept.position = items.position
                    AND (label IS NULL OR kept.worker IS NULL)
                 LEFT JOIN workers ON workers.project = $1 AND workers.worker = kept.worker
                 WHERE items.project = $1 AND answer IS NULL ORDER BY items.position"],
            Self::Unattributed => &["SELECT name, text, label, rationales FROM imported_labels JOIN items USING (project, position)
                 WHERE project = $1 AND label IS NOT NULL AND worker IS NULL ORDER BY position"],
            Self::Texts => &["SELECT name, text FROM items WHERE project = $1 AND answer IS NULL ORDER BY position"],
            Self::Remaining => &["SELECT name, text FROM items WHERE project = $1 AND answer IS NULL
                 AND NOT EXISTS (SELECT 1 FROM settlements WHERE project = $1 AND position = items.position)
                 AND NOT EXISTS (SELECT 1 FROM annotations CROSS JOIN workers
                    WHERE annotations.project = $1 AND position = items.position
                    AND workers.project = $1 AND workers.worker = annotations.worker AND excluded = 0)
                 ORDER BY position"],
        }
    }
}

/// A query leaves out the columns that its rows do not have.
#[derive(Default, sqlx::FromRow)]
#[sqlx(default)]
struct Stored {
    name: String,
    text: String,
    answer: Option<String>,
    annotator: Option<String>,
    label: Option<String>,
    rationales: Option<String>,
    milliseconds: Option<i64>,
    created_at: Option<i64>,
    attention: Option<String>,
    model: Option<String>,
    late: i64,
    excluded: i64,
    settled_label: Option<String>,
    skip_reason: Option<String>,
    note: Option<String>,
}

/// An annotation, as the project's highlight frequencies need it.
pub struct Marked {
    pub change: i64,
    pub position: Position,
    pub annotator: String,
    pub text: String,
    pub spans: Vec<Span>,
}

impl Store {
    /// Gives each row to `write`, in the order of import, all as they stood at one moment.
    pub async fn export(
        &self,
        project: &Project,
        rows: Exported,
        mut write: impl FnMut(Row) -> Result<()>,
    ) -> Result<u64> {
        let mut place = Place { file: std::path::Path::new(&project.name).into(), unit: "row", number: 0 };
        let mut transaction = self.snapshot().await?;
        let mut rulings = (rows == Exported::Training).then(Rulings::default);
        let mut written = 0;
        for query in rows.queries() {
            let mut stored = sqlx::query_as(*query).bind(project.id).fetch(&mut *transaction);
            while let Some(stored) = stored.try_next().await? {
                place.number += 1;
                let row = Stored::into_row(stored, &place)?;
                if rulings.as_mut().is_none_or(|rulings| rulings.keeps(&row)) {
                    write(row)?;
                    written += 1;
                }
            }
        }
        for row in rulings.into_iter().flat_map(Rulings::into_unsupported) {
            write(row)?;
            written += 1;
        }
        Ok(written)
    }

    /// Of the work items' annotations written after the change `since`, the latest `most`, latest first.
    pub async fn marked_since(&self, project: ProjectId, since: i64, most: usize) -> Result<Vec<Marked>> {
        let rows: Vec<(i64, Position, String, String, String)> = sqlx::query_as(
            "SELECT change, annotations.position, worker, text, rationales FROM annotations CROSS JOIN items
             WHERE annotations.project = $1 AND change > $2
             AND items.project = $1 AND items.position = annotations.position AND answer IS NULL
             ORDER BY change DESC, annotations.position DESC LIMIT $3",
        )
        .bind(project)
        .bind(since)
        .bind(most as i64)
        .fetch_all(&self.readers)
        .await?;
        let mut marked = Vec::new();
        for (change, position, annotator, text, spans) in rows {
            // A label that came without highlights says nothing about which words get them.
            let spans: Option<Vec<Span>> = serde_json::from_str(&spans)?;
            let text = if spans.is_some() { text } else { String::new() };
            marked.push(Marked { change, position, annotator, text, spans: spans.unwrap_or_default() });
        }
        Ok(marked)
    }
}

impl Stored {
    fn into_row(self, place: &Place) -> Result<Row> {
        let right_answer = self.answer.as_deref().map(serde_json::from_str::<RightAnswer>).transpose()?;
        Ok(Row {
            id: self.name.into(),
            label: self.label.map(Label::Text),
            rationales: serde_json::from_str(self.rationales.as_deref().unwrap_or("null"))?,
            annotator: self.annotator,
            details: Details {
                seconds: self.milliseconds.map(|milliseconds| milliseconds as f64 / 1000.0),
                submitted: self.created_at.map(|milliseconds| milliseconds as u64 / 1000),
                attention: self.attention,
                model: self.model,
                late: (self.late != 0).then_some(true),
                excluded: (self.excluded != 0).then_some(true),
                settled_label: self.settled_label,
                gold_label: right_answer.map(|answer| answer.label),
                skip_reason: self.skip_reason,
                note: self.note,
                explanation: None,
            },
            ..Row::new(place, self.text)
        })
    }
}
