//! Reading a project's work back out.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use r2a_formats::{Cells, Details, Heading, Label, Place, Record, Role, Row, Rulings, fold};
use r2a_shared::api::{Codebook, DEFAULT_QUESTION};
use r2a_shared::text::Span;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sqlx::AssertSqlSafe;

use super::long_write::LAST_WHOLE_CHANGE;
use super::right_answers::RightAnswers;
use super::uploads::column_names;
use super::{Position, Project, ProjectId, Response, Result, Store};

/// Which of a project's rows to export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Exported {
    /// A row for each answer, but for those of gold items
    #[default]
    Annotations,
    /// A row for each answer to a gold item, with its gold_label
    Gold,
    /// A row for each answer that the owner gave in sight of a prediction or a proposal
    Reviews,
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
            "items.name, text, answer, workers.name AS annotator, annotations.question, annotations.choices, milliseconds,
                created_at, attention, model, late, note, excluded, settlements.choices AS settled, reviewed_in
             FROM annotations CROSS JOIN items CROSS JOIN workers
             LEFT JOIN settlements ON settlements.project = $1 AND settlements.position = items.position
                 AND settlements.question = annotations.question
             WHERE annotations.project = $1 AND items.project = $1 AND items.position = annotations.position
             AND workers.project = $1 AND workers.worker = annotations.worker AND ",
            $condition,
            " ORDER BY annotations.position, annotations.worker, annotations.question"
        )
    };
}

/// The upload and the cells of the first row that has the item, with a space between them.
const FIRST_ROW: &str =
    "(SELECT upload || ' ' || cells FROM sheet_rows WHERE project = $1 AND position = items.position
    ORDER BY upload, number LIMIT 1) AS first_row,";

impl Exported {
    /// Each is what follows `SELECT`.
    fn queries(self) -> &'static [&'static str] {
        match self {
            Self::Annotations => &[annotations_where!("answer IS NULL")],
            Self::Gold => &[annotations_where!("answer IS NOT NULL")],
            // `Rulings` chooses among these.
            Self::Training => &[
                annotations_where!("answer IS NULL"),
                "name, text, question, choices, choices AS settled, reviewed_in FROM settlements JOIN items USING (project, position)
                 WHERE project = $1 AND answer IS NULL AND (reviewed_in IS NOT NULL OR NOT EXISTS (
                     SELECT 1 FROM annotations WHERE project = $1 AND position = items.position AND question = settlements.question))
                 ORDER BY position, question",
            ],
            Self::Reviews => &["name, text, question, choices FROM settlements JOIN items USING (project, position)
                 WHERE project = $1 AND reviewed_in IS NOT NULL ORDER BY position, question"],
            Self::Skips => &["items.name, text, workers.name AS annotator, skip_reason
                 FROM leases CROSS JOIN items CROSS JOIN workers WHERE leases.project = $1 AND state = 'skipped'
                 AND items.project = $1 AND items.position = leases.position
                 AND workers.project = $1 AND workers.worker = leases.worker ORDER BY leases.position, leases.worker"],
            Self::Items => &["items.name, text, question, label, rationales, workers.name AS annotator FROM items
                 LEFT JOIN imported_labels kept ON kept.project = $1 AND kept.position = items.position
                    AND (COALESCE(label, question) IS NULL OR kept.worker IS NULL)
                 LEFT JOIN workers ON workers.project = $1 AND workers.worker = kept.worker
                 WHERE items.project = $1 AND answer IS NULL ORDER BY items.position, question"],
            Self::Unattributed => &["name, text, question, label, rationales FROM imported_labels JOIN items USING (project, position)
                 WHERE project = $1 AND COALESCE(label, question) IS NOT NULL AND worker IS NULL ORDER BY position, question"],
            Self::Texts => &["name, text FROM items WHERE project = $1 AND answer IS NULL ORDER BY position"],
            Self::Remaining => &["name, text FROM items WHERE project = $1 AND answer IS NULL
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
    question: Option<String>,
    choices: Option<String>,
    /// An imported label that is no annotation, with its `rationales`.
    label: Option<String>,
    rationales: Option<String>,
    milliseconds: Option<i64>,
    created_at: Option<i64>,
    attention: Option<String>,
    model: Option<String>,
    late: i64,
    excluded: i64,
    settled: Option<String>,
    reviewed_in: Option<i64>,
    skip_reason: Option<String>,
    note: Option<String>,
    first_row: Option<String>,
}

/// An answer to one question, as the project's highlight frequencies need it.
pub struct Marked {
    pub change: i64,
    pub position: Position,
    pub annotator: String,
    /// Its id.
    pub question: String,
    pub text: String,
    pub spans: Vec<Span>,
}

impl Store {
    /// Gives each row to `write`, in the order of import, all as they stood at one moment.
    pub async fn export(
        &self,
        project: &Project,
        rows: Exported,
        write: impl FnMut(Row) -> Result<()>,
    ) -> Result<u64> {
        self.export_rows(project, rows, false, write).await
    }

    /// The same, with the owner's other columns, from each text's first row.
    pub async fn export_with_columns(
        &self,
        project: &Project,
        rows: Exported,
        write: impl FnMut(Row) -> Result<()>,
    ) -> Result<u64> {
        self.export_rows(project, rows, rows != Exported::Texts, write).await
    }

    async fn export_rows(
        &self,
        project: &Project,
        rows: Exported,
        has_columns: bool,
        mut write: impl FnMut(Row) -> Result<()>,
    ) -> Result<u64> {
        let mut place = Place { file: std::path::Path::new(&project.name).into(), unit: "row", number: 0 };
        let (mut transaction, project) = self.snapshot(project).await?;
        let mut rulings = (rows == Exported::Training).then(Rulings::default);
        let mut written = 0;
        let names = column_names(&project, &mut transaction).await?;
        for query in rows.queries() {
            let query = format!("SELECT {} {query}", if has_columns { FIRST_ROW } else { "" });
            let mut stored =
                sqlx::query_as::<_, Stored>(AssertSqlSafe(query)).bind(project.id).fetch(&mut *transaction);
            while let Some(stored) = stored.try_next().await? {
                place.number += 1;
                let record = stored.record(&names)?;
                for row in stored.into_rows(project.codebook(), &place)? {
                    let row = Row { record: record.clone(), ..row };
                    if rulings.as_mut().is_none_or(|rulings| rulings.keeps(&row)) {
                        write(row)?;
                        written += 1;
                    }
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
        let rows: Vec<(i64, Position, String, String, String, String)> = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT change, annotations.position, worker, question, text, choices FROM annotations CROSS JOIN items
             WHERE annotations.project = $1 AND change > $2 AND change <= {LAST_WHOLE_CHANGE}
             AND items.project = $1 AND items.position = annotations.position AND answer IS NULL
             ORDER BY change DESC, annotations.position DESC LIMIT $3",
        )))
        .bind(project)
        .bind(since)
        .bind(most as i64)
        .fetch_all(&self.readers)
        .await?;
        let mut marked = Vec::new();
        for (change, position, annotator, question, text, choices) in rows {
            let choices: Vec<(IgnoredAny, Option<Vec<Span>>)> = serde_json::from_str(&choices)?;
            let given: Vec<_> = choices.into_iter().filter_map(|(_, spans)| spans).collect();
            // An answer that came without highlights says nothing about which words get them.
            let text = if given.is_empty() { String::new() } else { text };
            marked.push(Marked { change, position, annotator, question, text, spans: given.concat() });
        }
        Ok(marked)
    }
}

impl Stored {
    /// Its first row's cells, but for the id, which it has already.
    fn record(&self, names: &HashMap<i64, Vec<String>>) -> Result<Option<Record>> {
        let Some((upload, cells)) = self.first_row.as_ref().and_then(|row| row.split_once(' ')) else {
            return Ok(None);
        };
        let Some(names) = upload.parse().ok().and_then(|upload| names.get(&upload)) else { return Ok(None) };
        let mut cells: Cells = serde_json::from_str(cells)?;
        cells.retain(|(column, cell)| {
            !(fold(&names[*column]) == "id" && Label::key_of(&cell.to_string()) == Label::key_of(&self.name))
        });
        let header = cells
            .iter()
            .map(|(column, _)| Heading { name: names[*column].clone(), role: Role::Other })
            .collect();
        Ok(Some(Record { header, cells: cells.into_iter().map(|(_, cell)| cell).enumerate().collect() }))
    }

    fn into_rows(self, codebook: &Codebook, place: &Place) -> Result<Vec<Row>> {
        let read = |choices: &Option<String>| match self.question.as_ref().zip(choices.as_ref()) {
            Some((question, choices)) => Response::read(codebook, question, choices),
            None => Ok(None),
        };
        let (response, settled) = (read(&self.choices)?, read(&self.settled)?);
        let right = self
            .answer
            .as_deref()
            .map(RightAnswers::read)
            .transpose()?
            .unwrap_or_default()
            .responses(codebook);
        let right =
            right.iter().find(|right| response.as_ref().is_some_and(|own| own.question == right.question));
        // An imported label that names no question is from when there was only the default one.
        let named = self.question.as_deref().or(self.label.as_ref().map(|_| DEFAULT_QUESTION));
        let known = named.and_then(|question| codebook.question(question));
        let row = Row {
            question_kind: known
                .filter(|&place| codebook.name_in_answers(place).is_some())
                .map(|place| codebook.questions[place].kind),
            question: known.map_or(self.question, |place| codebook.name_in_answers(place)),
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
                settled_label: settled.map(|settled| settled.label_names(codebook)),
                settled_in_review: self.reviewed_in.map(|_| true),
                gold_label: right.map(|right| right.label_names(codebook)),
                skip_reason: self.skip_reason,
                note: self.note,
                explanation: None,
            },
            ..Row::new(place, self.text)
        };
        Ok(match response {
            Some(response) => response.rows(codebook, row).collect(),
            None => vec![row],
        })
    }
}
