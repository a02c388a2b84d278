//! An import's rows, checked one at a time and put in temporary tables, which lock nobody out.

use anyhow::{Context, ensure};
use r2a_formats::{BadRows, Label, Names, Row, Rows, Warnings, fold};
use r2a_shared::api::{DEFAULT_QUESTION, ItemKind, MAX_ITEM_CODE_POINTS, MAX_REASON_CODE_POINTS, Question};
use r2a_shared::text::words;
use sha2::{Digest, Sha256};
use sqlx::{AnyConnection, AssertSqlSafe, Executor};

use crate::engine::Engine;
use crate::insert::Insert;
use crate::right_answers::RightAnswer;
use crate::uploads::NewUpload;
use crate::{EmptyText, Error, ImportOptions, Project, Response, Result, Time, rules, to_json};

pub const MAX_ROWS: i64 = 10_000_000;

fn tables(engine: &Engine) -> String {
    let number = engine.row_number();
    format!(
        "CREATE TEMPORARY TABLE new_items (number {number}, place TEXT, name TEXT, answer TEXT, text TEXT, cells TEXT);
         CREATE TEMPORARY TABLE new_annotations (
            number {number}, place TEXT, name TEXT, worker TEXT, worker_name TEXT, question TEXT, is_any_of BIGINT, choice TEXT,
            milliseconds BIGINT, attention TEXT, model TEXT, late BIGINT, created_at BIGINT,
            excluded BIGINT, settled TEXT, is_review BIGINT, digest TEXT, note TEXT
         );
         CREATE TEMPORARY TABLE new_labels (
            number {number}, name TEXT, digest TEXT, question TEXT, label TEXT, rationales TEXT, worker TEXT, worker_name TEXT
         )"
    )
}

/// `new_responses` has the first row of each person's answer to each question, with all its labels.
const AFTER_THE_ROWS: &str = "
    CREATE INDEX new_items_by_name ON new_items (name, number);
    CREATE INDEX new_annotations_by_name ON new_annotations (name, worker, question, number);
    CREATE TEMPORARY TABLE new_responses AS
    SELECT new_annotations.*, '[' || COALESCE(choices, '') || ']' AS choices FROM (
        SELECT name, worker, question, MIN(number) AS number, string_agg(NULLIF(choice, ''), ',' ORDER BY number) AS choices
        FROM (SELECT name, worker, question, choice, MIN(number) AS number FROM new_annotations GROUP BY 1, 2, 3, 4) AS each_once
        GROUP BY 1, 2, 3
    ) AS gathered JOIN new_annotations USING (name, worker, question, number);
    CREATE INDEX new_responses_by_number ON new_responses (number)";

pub struct Staging<'a> {
    pub project: &'a Project,
    pub importing: &'a ImportOptions,
    pub warnings: &'a Warnings,
    pub now: Time,
    pub engine: &'a Engine,
}

/// What a row comes to.
struct Checked {
    name: String,
    right_answer: Option<String>,
    /// The place of the question that it answers.
    question: Option<usize>,
    /// Who gave it, and its entry in `choices`, which is empty if none applies.
    annotation: Option<(String, String)>,
    settled: Option<String>,
    /// Whether it has a label or highlights that make no annotation.
    is_unattributed: bool,
}

/// Tells an item's imported labels apart.
fn digest(row: &Row, question: Option<&str>, annotator: Option<&str>) -> String {
    let label = row.label.as_ref().map(Label::to_string);
    let digest = Sha256::new_with_prefix(to_json(&(label, &row.rationales, annotator)));
    hex::encode(&digest.chain_update(question.unwrap_or_default()).finalize()[..12])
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
        connection.execute(AssertSqlSafe(tables(self.engine))).await?;
        let names = Names::new(self.project.codebook());
        let mut items = Insert::new("new_items");
        let mut annotations = Insert::new("new_annotations");
        let mut unattributed = Insert::new("new_labels");
        let mut number = 0;
        let default_annotator = self.importing.annotator.as_deref();
        let is_work = self.importing.kind == ItemKind::Work;
        let mut count = 0;
        for mut row in rows {
            count += 1;
            if count > MAX_ROWS {
                return Err(Error::Invalid(format!("a file may have up to {MAX_ROWS} rows")));
            }
            if let Some(row) = row.as_ref().ok().filter(|_| is_work) {
                count += upload.add_empty_rows(connection, row, MAX_ROWS - count).await?;
            }
            let has_no_item = |row: &&mut Row| {
                row.is_description || self.importing.skip_empty && row.text.trim().is_empty()
            };
            if let Some(row) = row.as_mut().ok().filter(has_no_item) {
                if !row.is_description {
                    self.warnings.add(&row.place, "a row with no text makes no item");
                }
                if is_work {
                    upload.add(connection, row, None, default_annotator, None).await?;
                }
                continue;
            }
            let checked =
                row.and_then(|row| Ok((self.check(&row, &names).with_context(|| row.place.clone())?, row)));
            let (Checked { name, right_answer, question, annotation, settled, is_unattributed }, mut row) =
                match checked {
                    Ok(checked) => checked,
                    Err(fault) => {
                        bad.add(fault)?;
                        continue;
                    }
                };
            number += 1;
            let question = question.map(|place| &names.codebook.questions[place]);
            // A label of the question that a list of labels stands for is kept as it was before there were others.
            let named = question
                .filter(|question| question.id() != DEFAULT_QUESTION || row.label.is_none())
                .map(Question::id);
            let annotator = row.annotator.as_deref().map(fold);
            let label_digest = is_unattributed.then(|| digest(&row, named, annotator.as_deref()));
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
                (unattributed.add(number).add(&name).add(label_digest).add(named))
                    .add(row.label.as_ref().map(Label::to_string))
                    .add(to_json(&row.rationales))
                    .add(annotator)
                    .add(row.annotator.as_deref().map(str::trim))
                    .end_row(connection)
                    .await?;
            }
            if let Some(((annotator, choice), question)) = annotation.zip(question) {
                // The row may have been imported before, without an annotator.
                let digest = row.annotator.is_none().then(|| digest(&row, named, None));
                let details = row.details;
                let submitted =
                    details.submitted.map(|seconds| seconds.saturating_mul(1000).min(i64::MAX as u64) as i64);
                (annotations
                    .add(number)
                    .add(&place)
                    .add(&name)
                    .add(fold(&annotator))
                    .add(annotator)
                    .add(question.id()))
                .add(i64::from(question.is_any_of()))
                .add(choice)
                .add(details.seconds.map(|seconds| (seconds * 1000.0).round() as i64))
                .add(details.attention)
                .add(details.model)
                .add(i64::from(details.late == Some(true)))
                .add(submitted.unwrap_or(self.now.0))
                .add(i64::from(details.excluded == Some(true)))
                .add(settled)
                .add(i64::from(details.settled_in_review == Some(true)))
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
        connection.execute(AFTER_THE_ROWS).await?;
        Ok(number as u64)
    }

    fn check(&self, row: &Row, names: &Names) -> anyhow::Result<Checked> {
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
        let question = answered_question(row, names)?;
        let mut checked = Checked {
            name,
            right_answer: None,
            question,
            annotation: None,
            settled: None,
            is_unattributed: false,
        };
        let own_name = |place: usize| {
            let label =
                row.label.as_ref().map(|label| names.label_in_file(place, &label.to_string())).transpose()?;
            anyhow::Ok(label.map(|label| names.codebook.questions[place].labels[label].name.clone()))
        };
        if self.importing.kind != ItemKind::Work {
            let explanation = row.details.explanation.clone();
            rules::prose(
                "the explanation",
                explanation.as_deref().unwrap_or_default(),
                MAX_REASON_CODE_POINTS,
            )?;
            let place = question.context("a gold or practice row needs a label")?;
            let question = names.codebook.questions[place].id().into();
            let right =
                RightAnswer { question, label: own_name(place)?, rationales: spans.into(), explanation };
            checked.right_answer = Some(to_json(&right));
            return Ok(checked);
        }
        match (question, row.annotator.as_ref().or(self.importing.annotator.as_ref())) {
            (Some(place), Some(annotator)) => {
                let choice =
                    own_name(place)?.map(|label| to_json(&(label, &row.rationales))).unwrap_or_default();
                checked.annotation = Some((rules::name("the annotator", annotator)?.into(), choice));
                let settled = row
                    .details
                    .settled_label
                    .as_ref()
                    .map(|labels| Response::of_labels(names, place, labels.all()));
                checked.settled = settled.transpose()?.map(|settled| settled.columns(names.codebook).1);
            }
            (Some(_), None) => {
                let label = row.label.as_ref().map(Label::to_string).unwrap_or_default();
                rules::prose("the label", &label, MAX_ITEM_CODE_POINTS)?;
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

/// A row with no label answers only an any-of question that it names, and says that none applies.
pub fn answered_question(row: &Row, names: &Names) -> anyhow::Result<Option<usize>> {
    if row.label.is_some() || row.is_any_of() {
        let place = names.question(row.question.as_deref())?;
        let question = &names.codebook.questions[place];
        ensure!(
            row.label.is_some() || question.is_any_of(),
            "{:?} takes one label, and is given none",
            question.name
        );
        return Ok(Some(place));
    }
    let is_bare = row.rationales.as_ref().is_none_or(Vec::is_empty);
    let named = row.question.as_deref().filter(|_| is_bare).and_then(|name| names.question(Some(name)).ok());
    Ok(named.filter(|&place| names.codebook.questions[place].is_any_of()))
}
