//! An import's rows, checked one at a time and put in temporary tables, which lock nobody out.

use anyhow::{Context, ensure};
use r2a_shared::api::{ItemKind, MAX_ITEM_CODE_POINTS, MAX_REASON_CODE_POINTS};
use r2a_shared::text::words;
use sha2::{Digest, Sha256};
use sqlx::any::AnyArguments;
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Encode, Executor, Type};

use super::projects::RightAnswer;
use super::rules::{self, Labels};
use super::{Error, Importing, Project, Result, Time, to_json};
use crate::data::{BadRows, Label, Row, Rows, Warnings, fold};

const MAX_ROWS: i64 = 10_000_000;
/// SQLite's time to bind a statement grows as the square of its parameters.
const ROWS_A_STATEMENT: usize = 24;

const TABLES: &str = "
    CREATE TEMPORARY TABLE new_items (number BIGINT, place TEXT, name TEXT, answer TEXT, text TEXT);
    CREATE TEMPORARY TABLE new_annotations (
        number BIGINT, place TEXT, name TEXT, worker TEXT, worker_name TEXT, label TEXT, rationales TEXT,
        milliseconds BIGINT, attention TEXT, model TEXT, late BIGINT, created_at BIGINT,
        excluded BIGINT, settled_label TEXT
    )";
const INDEXES: &str = "
    CREATE INDEX new_items_by_name ON new_items (name, number);
    CREATE INDEX new_annotations_by_name ON new_annotations (name, worker, number)";

pub struct Staging<'a> {
    pub project: &'a Project,
    pub importing: &'a Importing,
    pub warnings: &'a Warnings,
    pub now: Time,
}

/// What a row comes to.
struct Checked {
    name: String,
    right_answer: Option<String>,
    /// Who gave which label.
    annotation: Option<(String, String)>,
    settled_label: Option<String>,
}

impl Staging<'_> {
    /// Fills `new_items` and `new_annotations` with the good rows, and returns how many there were.
    pub async fn stage(&self, connection: &mut AnyConnection, rows: Rows, bad: &mut BadRows) -> Result<u64> {
        connection.execute(TABLES).await?;
        let labels = Labels::new(&self.project.settings.labels);
        let (mut items, mut annotations) = (Insert::new("new_items"), Insert::new("new_annotations"));
        let mut number = 0;
        for row in rows {
            if let Some(row) =
                row.as_ref().ok().filter(|row| self.importing.skip_empty && row.text.trim().is_empty())
            {
                self.warnings.add(&row.place, "a row with no text is left out");
                continue;
            }
            let checked =
                row.and_then(|row| Ok((self.check(&row, &labels).with_context(|| row.place.clone())?, row)));
            let (Checked { name, right_answer, annotation, settled_label }, row) = match checked {
                Ok(checked) => checked,
                Err(fault) => {
                    bad.add(fault)?;
                    continue;
                }
            };
            number += 1;
            if number > MAX_ROWS {
                return Err(Error::Invalid(format!("a file may have up to {MAX_ROWS} rows")));
            }
            let place = row.place.to_string();
            if let Some((worker, label)) = annotation {
                let details = row.details;
                let submitted =
                    details.submitted.map(|seconds| seconds.saturating_mul(1000).min(i64::MAX as u64) as i64);
                (annotations.add(number).add(&place).add(&name).add(fold(&worker)).add(worker).add(label))
                    .add(to_json(&row.rationales))
                    .add(details.seconds.map(|seconds| (seconds * 1000.0).round() as i64))
                    .add(details.attention)
                    .add(details.model)
                    .add(i64::from(details.late == Some(true)))
                    .add(submitted.unwrap_or(self.now.0))
                    .add(i64::from(details.excluded == Some(true)))
                    .add(settled_label)
                    .end_row(connection)
                    .await?;
            }
            items
                .add(number)
                .add(place)
                .add(name)
                .add(right_answer)
                .add(row.text)
                .end_row(connection)
                .await?;
        }
        items.flush(connection).await?;
        annotations.flush(connection).await?;
        connection.execute(INDEXES).await?;
        Ok(number as u64)
    }

    fn check(&self, row: &Row, labels: &Labels) -> anyhow::Result<Checked> {
        rules::prose("the text", &row.text, MAX_ITEM_CODE_POINTS)?;
        ensure!(words(&row.text).next().is_some(), "the text is empty");
        let name = match row.id_text() {
            Some(id) => rules::name("the id", &id)?.into(),
            // A row's number would make two files clash, and a reordered one add everything again.
            None => hex::encode(&Sha256::digest(&row.text)[..8]),
        };
        let spans = row.rationales.as_deref().unwrap_or_default();
        rules::spans(&row.text, spans)?;
        let mut checked = Checked { name, right_answer: None, annotation: None, settled_label: None };
        if self.importing.kind != ItemKind::Work {
            let explanation = row.details.explanation.clone();
            rules::prose(
                "the explanation",
                explanation.as_deref().unwrap_or_default(),
                MAX_REASON_CODE_POINTS,
            )?;
            let label = labels.find(row.label.as_ref().context("a gold or practice row needs a label")?)?;
            checked.right_answer =
                Some(to_json(&RightAnswer { label, rationales: spans.into(), explanation }));
            return Ok(checked);
        }
        match (&row.label, row.annotator.as_ref().or(self.importing.annotator.as_ref())) {
            (Some(label), Some(worker)) => {
                checked.annotation =
                    Some((rules::name("the annotator", worker)?.into(), labels.find(label)?));
                let settled = row.details.settled_label.clone().map(Label::Text);
                checked.settled_label = settled.map(|label| labels.find(&label)).transpose()?;
            }
            (Some(_), None) => self.warnings.add(
                &row.place,
                "a label without an annotator is not kept; give --annotator NAME to keep it, or --as gold",
            ),
            (None, _) if !spans.is_empty() => {
                self.warnings.add(&row.place, "highlights without a label are not kept")
            }
            (None, _) => {}
        }
        Ok(checked)
    }
}

/// Rows on their way into a table, several to a statement.
struct Insert {
    table: &'static str,
    values: AnyArguments,
    rows: usize,
    /// The statement for a full set of rows.
    statement: Option<std::sync::Arc<str>>,
}

impl Insert {
    fn new(table: &'static str) -> Self {
        Self { table, values: AnyArguments::default(), rows: 0, statement: None }
    }

    fn add<'a>(&mut self, value: impl Encode<'a, Any> + Type<Any>) -> &mut Self {
        self.values.add(value).expect("text and whole numbers can be bound");
        self
    }

    async fn end_row(&mut self, connection: &mut AnyConnection) -> Result<()> {
        self.rows += 1;
        if self.rows == ROWS_A_STATEMENT { self.flush(connection).await } else { Ok(()) }
    }

    async fn flush(&mut self, connection: &mut AnyConnection) -> Result<()> {
        let (rows, values) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.values));
        if rows == 0 {
            return Ok(());
        }
        let write = || {
            let parameters: Vec<_> = (1..=values.len()).map(|index| format!("${index}")).collect();
            let tuples: Vec<_> = parameters.chunks(values.len() / rows).map(|row| row.join(",")).collect();
            format!("INSERT INTO {} VALUES ({})", self.table, tuples.join("),(")).into()
        };
        let statement =
            if rows == ROWS_A_STATEMENT { self.statement.get_or_insert_with(write).clone() } else { write() };
        sqlx::query_with(AssertSqlSafe(statement), values).execute(connection).await?;
        Ok(())
    }
}
