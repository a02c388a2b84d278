//! Reading the owner's rows back out, each with the answers to its text.

use std::collections::HashMap;
use std::path::Path;

use futures_util::TryStreamExt;
use r2a_formats::{
    Cell, Cells, Columns, Details, Label, Outline, Place, Row, RowFile, Rulings, SheetRow, Votes,
};
use sqlx::AnyConnection;

use super::column_names;
use crate::projects::RightAnswer;
use crate::{Position, Project, Result, Store};

/// What a sheet has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SheetRows {
    /// Each row that was imported, with its own columns.
    Imported,
    /// Each item, with its id and its text.
    Items,
}

/// Joins each item to its annotations, where the condition `$taken` holds. Any other item gives one row.
macro_rules! with_answers {
    ($columns:literal, $tables:literal, $taken:literal, $rest:literal) => {
        concat!(
            "SELECT items.position, items.name, text, answer, settlements.label AS settled_label, annotations.label,
                rationales, excluded, ",
            $columns,
            " FROM ",
            $tables,
            " LEFT JOIN settlements ON settlements.project = $1 AND settlements.position = items.position
             LEFT JOIN annotations ON annotations.project = $1
                AND annotations.position = CASE WHEN answer IS NULL AND ",
            $taken,
            " THEN items.position END
             LEFT JOIN workers ON workers.project = $1 AND workers.worker = annotations.worker WHERE ",
            $rest
        )
    };
}

/// Items with 16 answers or more, whose votes are counted first. A file may have a row for each answer, and
/// joining each of those rows to every answer would take quadratic time.
const MUCH_ANSWERED: &str = with_answers!(
    "items.position AS number",
    "items",
    "taken >= 16",
    "items.project = $1 AND kind = 'work' AND taken >= 16 ORDER BY taken DESC, items.position"
);

impl SheetRows {
    fn queries(self) -> &'static [&'static str] {
        match self {
            Self::Items => &[with_answers!(
                "items.position AS number",
                "items",
                "taken < 16",
                "items.project = $1 AND (answer IS NULL OR was_work = 1) ORDER BY items.position"
            )],
            // Items that were imported before database version 4 have no rows. They come first.
            Self::Imported => &[
                with_answers!(
                    "items.position AS number",
                    "items",
                    "taken < 16",
                    "items.project = $1 AND (answer IS NULL OR was_work = 1) AND is_uploaded = 0
                     AND NOT EXISTS (SELECT 1 FROM sheet_rows WHERE project = $1 AND position = items.position)
                     ORDER BY items.position"
                ),
                with_answers!(
                    "upload, number, text_column, cells, answer_cells",
                    "sheet_rows LEFT JOIN items ON items.project = $1 AND items.position = sheet_rows.position",
                    "taken < 16",
                    "sheet_rows.project = $1 AND is_repeat = 0 ORDER BY upload, number"
                ),
            ],
        }
    }
}

#[derive(Default, sqlx::FromRow)]
#[sqlx(default)]
struct Stored {
    position: Option<Position>,
    upload: Option<i64>,
    number: i64,
    text_column: Option<i64>,
    cells: Option<String>,
    answer_cells: Option<String>,
    name: Option<String>,
    text: Option<String>,
    #[sqlx(rename = "answer")]
    right_answer: Option<String>,
    settled_label: Option<String>,
    label: Option<String>,
    rationales: Option<String>,
    excluded: Option<i64>,
}

/// The columns of all the uploads, side by side.
#[derive(Default)]
struct Layout {
    columns: Columns,
    /// The names in each upload, until its first row.
    names: HashMap<i64, Vec<String>>,
    /// Where each column of an upload stands in the sheet.
    numbers: HashMap<Option<i64>, Vec<usize>>,
}

impl Store {
    /// Writes each row that `is_wanted`, in the order of import, all as they stood at one moment.
    pub async fn sheet(
        &self,
        project: &Project,
        rows: SheetRows,
        is_wanted: impl Fn(&SheetRow) -> bool,
        file: &mut RowFile,
    ) -> Result<Outline> {
        let mut transaction = self.snapshot().await?;
        let mut layout =
            Layout { names: column_names(project, &mut transaction).await?, ..Layout::default() };
        let mut counted = HashMap::new();
        let keep = |row: Stored, votes| {
            counted.insert(row.position, votes);
            Ok(())
        };
        with_votes(MUCH_ANSWERED, project, &mut transaction, keep).await?;
        let mut outline = Outline::default();
        for query in rows.queries() {
            let write = |row: Stored, votes| {
                let votes = counted.get(&row.position).cloned().unwrap_or(votes);
                let cells = layout.cells(&row)?;
                let row = SheetRow { id: row.name, text: row.text.unwrap_or_default(), cells, votes };
                if is_wanted(&row) {
                    file.add(&row)?;
                    outline.rows += 1;
                    outline.annotated += usize::from(!row.votes.is_empty());
                }
                Ok(())
            };
            with_votes(query, project, &mut transaction, write).await?;
        }
        file.flush()?;
        Ok(Outline { columns: layout.columns.names().into(), ..outline })
    }
}

/// Gathers the answers that a query gives for each row.
async fn with_votes(
    query: &'static str,
    project: &Project,
    connection: &mut AnyConnection,
    mut visit: impl FnMut(Stored, Vec<Votes>) -> Result<()>,
) -> Result<()> {
    let place = Place { file: Path::new(&project.name).into(), unit: "row", number: 0 };
    let mut found = sqlx::query_as::<_, Stored>(query).bind(project.id).fetch(connection);
    let mut next = found.try_next().await?;
    while let Some(first) = next {
        let mut answers = Vec::from_iter(first.answer(&place)?);
        next = found.try_next().await?;
        while let Some(same) = next.take_if(|other| other.key() == first.key()) {
            answers.extend(same.answer(&place)?);
            next = found.try_next().await?;
        }
        let ruled = Rulings::apply(answers).0.into_iter();
        let ruled =
            ruled.filter_map(|row| Some((row.label?.to_string(), row.rationales.unwrap_or_default())));
        let votes = match first.right_answer.as_deref().map(serde_json::from_str).transpose()? {
            Some(RightAnswer { label, rationales, .. }) => Votes::count([(label, rationales)]),
            None => Votes::count(ruled),
        };
        visit(first, votes)?;
    }
    Ok(())
}

impl Stored {
    fn key(&self) -> (Option<i64>, i64) {
        (self.upload, self.number)
    }

    /// As much of an annotation, or of a settled label alone, as the rulings read.
    fn answer(&self, place: &Place) -> Result<Option<Row>> {
        if self.label.is_none() && self.settled_label.is_none() {
            return Ok(None);
        }
        Ok(Some(Row {
            label: self.label.clone().map(Label::Text),
            rationales: serde_json::from_str(self.rationales.as_deref().unwrap_or("null"))?,
            details: Details {
                excluded: self.excluded.map(|excluded| excluded != 0),
                settled_label: self.settled_label.clone(),
                ..Details::default()
            },
            ..Row::new(place, String::new())
        }))
    }
}

impl Layout {
    fn cells(&mut self, row: &Stored) -> Result<Cells> {
        let numbers = self.numbers.entry(row.upload).or_insert_with(|| {
            match row.upload.and_then(|upload| self.names.remove(&upload)) {
                Some(names) => self.columns.add(names.iter().map(String::as_str)),
                None => self.columns.add(["id", "text"]),
            }
        });
        let text = |text: &Option<String>| Cell::Text(text.clone().unwrap_or_default());
        let mut cells = match &row.cells {
            Some(cells) => serde_json::from_str(cells)?,
            None => vec![(0, text(&row.name)), (1, text(&row.text))],
        };
        cells.extend(row.text_column.map(|column| (column as usize, text(&row.text))));
        cells.extend(serde_json::from_str::<Cells>(row.answer_cells.as_deref().unwrap_or("[]"))?);
        Ok(cells.into_iter().map(|(column, cell)| (numbers[column], cell)).collect())
    }
}
