//! An import's rows, checked one at a time and put in temporary tables, which lock nobody out.

use anyhow::{Context, ensure};
use r2a_formats::{BadRows, Label, Row, Rows, Warnings, fold};
use r2a_shared::api::{ItemKind, MAX_ITEM_CODE_POINTS, MAX_REASON_CODE_POINTS};
use r2a_shared::text::words;
use sha2::{Digest, Sha256};
use sqlx::{AnyConnection, Executor};

use super::insert::Insert;
use super::projects::RightAnswer;
use super::rules::{self, Labels};
use super::uploads::NewUpload;
use super::{EmptyText, Error, ImportOptions, Project, Result, Time, to_json};

const MAX_ROWS: i64 = 10_000_000;

const TABLES: &str = "
    CREATE TEMPORARY TABLE new_items (number BIGINT, place TEXT, name TEXT, answer TEXT, text TEXT, cells TEXT);
    CREATE TEMPORARY TABLE new_annotations (
        number BIGINT, place TEXT, name TEXT, worker TEXT, worker_name TEXT, label TEXT, rationales TEXT,
        milliseconds BIGINT, attention TEXT, model TEXT, late BIGINT, created_at BIGINT,
        excluded BIGINT, settled_label TEXT, digest TEXT, note TEXT
    );
    CREATE TEMPORARY TABLE new_labels (name TEXT, digest TEXT, label TEXT, rationales TEXT, worker TEXT, worker_name TEXT)";
const INDEXES: &str = "
    CREATE INDEX new_items_by_name ON new_items (name, number);
    CREATE INDEX new_annotations_by_name ON new_annotations (name, worker, number)";

pub struct Staging<'a> {
    pub project: &'a Project,
    pub importing: &'a ImportOptions,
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
    /// Whether it has a label or highlights that make no annotation.
    is_unattributed: bool,
}

/// Tells an item's imported labels apart.
fn digest(row: &Row, annotator: Option<&str>) -> String {
    let label = row.label.as_ref().map(Label::to_string);
    hex::encode(&Sha256::digest(to_json(&(label, &row.rationales, annotator)))[..12])
}

impl Staging<'_> {
    /// Fills `new_items`, `new_annotations` and `new_labels` with the good rows, and returns how many there were.
    /// Texts to annotate go to `upload` too.
    pub async fn stage(
        &self,
        connection: &mut AnyConnection,
        rows: Rows,
        upload: &mut NewUpload,
        bad: &mut BadRows,
    ) -> Result<u64> {
        connection.execute(TABLES).await?;
        let labels = Labels::new(&self.project.settings.labels);
        let mut items = Insert::new("new_items");
        let mut annotations = Insert::new("new_annotations");
        let mut unattributed = Insert::new("new_labels");
        let mut number = 0;
        let default_annotator = self.importing.annotator.as_deref();
        let is_work = self.importing.kind == ItemKind::Work;
        for (mut row, count) in rows.zip(1..) {
            if count > MAX_ROWS {
                return Err(Error::Invalid(format!("a file may have up to {MAX_ROWS} rows")));
            }
            if let Some(row) =
                row.as_mut().ok().filter(|row| self.importing.skip_empty && row.text.trim().is_empty())
            {
                self.warnings.add(&row.place, "a row with no text makes no item");
                if is_work {
                    upload.add(connection, row, None, default_annotator, None).await?;
                }
                continue;
            }
            let checked =
                row.and_then(|row| Ok((self.check(&row, &labels).with_context(|| row.place.clone())?, row)));
            let (Checked { name, right_answer, annotation, settled_label, is_unattributed }, mut row) =
                match checked {
                    Ok(checked) => checked,
                    Err(fault) => {
                        bad.add(fault)?;
                        continue;
                    }
                };
            number += 1;
            let annotator = row.annotator.as_deref().map(fold);
            let label_digest = is_unattributed.then(|| digest(&row, annotator.as_deref()));
            if is_work {
                upload
                    .add(connection, &mut row, Some(&name), default_annotator, label_digest.as_deref())
                    .await?;
            }
            // Only a gold or practice row still has its cells here, since `upload.add` takes the others'.
            let own_cells = row.record.as_ref().map(|record| record.other_cells().collect::<Vec<_>>());
            let own_cells = own_cells.filter(|cells| !cells.is_empty()).map(|cells| to_json(&cells));
            let place = row.place.to_string();
            if is_unattributed {
                (unattributed.add(&name).add(label_digest))
                    .add(row.label.as_ref().map(Label::to_string))
                    .add(to_json(&row.rationales))
                    .add(annotator)
                    .add(row.annotator.as_deref().map(str::trim))
                    .end_row(connection)
                    .await?;
            }
            if let Some((annotator, label)) = annotation {
                // The row may have been imported before, without an annotator.
                let digest = row.annotator.is_none().then(|| digest(&row, None));
                let details = row.details;
                let submitted =
                    details.submitted.map(|seconds| seconds.saturating_mul(1000).min(i64::MAX as u64) as i64);
                (annotations
                    .add(number)
                    .add(&place)
                    .add(&name)
                    .add(fold(&annotator))
                    .add(annotator)
                    .add(label))
                .add(to_json(&row.rationales))
                .add(details.seconds.map(|seconds| (seconds * 1000.0).round() as i64))
                .add(details.attention)
                .add(details.model)
                .add(i64::from(details.late == Some(true)))
                .add(submitted.unwrap_or(self.now.0))
                .add(i64::from(details.excluded == Some(true)))
                .add(settled_label)
                .add(digest)
                .add(details.note)
                .end_row(connection)
                .await?;
            }
            items
                .add(number)
                .add(place)
                .add(name)
                .add(right_answer)
                .add(row.text)
                .add(own_cells)
                .end_row(connection)
                .await?;
        }
        items.flush(connection).await?;
        annotations.flush(connection).await?;
        unattributed.flush(connection).await?;
        upload.finish(connection).await?;
        connection.execute(INDEXES).await?;
        Ok(number as u64)
    }

    fn check(&self, row: &Row, labels: &Labels) -> anyhow::Result<Checked> {
        rules::prose("the text", &row.text, MAX_ITEM_CODE_POINTS)?;
        ensure!(words(&row.text).next().is_some(), EmptyText);
        let name = match row.id_text() {
            Some(id) => rules::name("the id", &id)?.into(),
            // A row's number would make two files clash, and a reordered one add everything again.
            None => hex::encode(&Sha256::digest(&row.text)[..8]),
        };
        for (what, detail) in [("the attention", &row.details.attention), ("the model", &row.details.model)] {
            rules::prose(what, detail.as_deref().unwrap_or_default(), usize::MAX)?;
        }
        rules::note(row.details.note.as_deref())?;
        let spans = row.rationales.as_deref().unwrap_or_default();
        rules::spans(&row.text, spans)?;
        let mut checked = Checked {
            name,
            right_answer: None,
            annotation: None,
            settled_label: None,
            is_unattributed: false,
        };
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
            (Some(label), Some(annotator)) => {
                checked.annotation =
                    Some((rules::name("the annotator", annotator)?.into(), labels.find(label)?));
                let settled = row.details.settled_label.clone().map(Label::Text);
                checked.settled_label = settled.map(|label| labels.find(&label)).transpose()?;
            }
            (Some(label), None) => {
                rules::prose("the label", &label.to_string(), MAX_ITEM_CODE_POINTS)?;
                checked.is_unattributed = true;
            }
            (None, _) if !spans.is_empty() => {
                row.annotator.as_deref().map(|name| rules::name("the annotator", name)).transpose()?;
                checked.is_unattributed = true;
                self.warnings.add(
                    &row.place,
                    "highlights without a label are kept with their text, and not trained on",
                );
            }
            (None, _) => {}
        }
        Ok(checked)
    }
}
