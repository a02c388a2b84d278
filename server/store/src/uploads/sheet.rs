//! Reading the owner's rows back out, each with the answers to its text.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use futures_util::TryStreamExt;
use r2a_formats::{
    Cell, Cells, Columns, Details, Outline, Place, Proposed, Row, RowFile, Rulings, SheetRow, Tally, Votes,
};
use r2a_shared::api::Codebook;
use sqlx::AnyConnection;

use super::column_names;
use crate::proposals::proposals_of_item;
use crate::review::settlements;
use crate::right_answers::RightAnswers;
use crate::{Position, Project, Proposal, Response, Result, Settled, Settlements, Store};

/// What a sheet has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SheetRows {
    /// Each row that was imported, with its own columns.
    Imported,
    /// Each item, with its id and its text.
    Items,
}

/// That the row of `items` is in few rows of the sheet. A file may have a row for each answer, and joining each of
/// those rows to every one of the answers would take quadratic time.
macro_rules! has_few_rows {
    () => {
        "(SELECT 1 FROM sheet_rows same WHERE same.project = $1 AND same.position = items.position LIMIT 1 OFFSET 8) IS NULL"
    };
}

/// Joins each item to its answers, where the condition `$joins` holds. Any other item gives one row.
macro_rules! with_answers {
    ($columns:literal, $tables:literal, $joins:expr, $rest:expr) => {
        concat!(
            "SELECT items.position, items.name, text, answer, annotations.worker, question, choices, excluded, ",
            proposals_of_item!(),
            " AS proposals, ",
            $columns,
            " FROM ",
            $tables,
            " LEFT JOIN annotations ON annotations.project = $1 AND annotations.position = CASE WHEN ",
            $joins,
            " THEN items.position END
              LEFT JOIN workers ON workers.project = $1 AND workers.worker = annotations.worker WHERE ",
            $rest
        )
    };
}

/// The items in many rows, whose votes are counted first.
const MUCH_REPEATED: &str = with_answers!(
    "items.position AS number",
    "items",
    "TRUE",
    concat!(
        "items.project = $1 AND items.position IN (SELECT position FROM annotations WHERE project = $1) AND NOT ",
        has_few_rows!(),
        " ORDER BY items.position"
    )
);

impl SheetRows {
    fn queries(self) -> &'static [&'static str] {
        match self {
            Self::Items => &[with_answers!(
                "items.position AS number",
                "items",
                has_few_rows!(),
                "items.project = $1 AND (answer IS NULL OR was_work = 1) ORDER BY items.position"
            )],
            // Items that were imported before database version 4 have no rows. They come first.
            Self::Imported => &[
                with_answers!(
                    "items.position AS number",
                    "items",
                    has_few_rows!(),
                    "items.project = $1 AND (answer IS NULL OR was_work = 1) AND is_uploaded = 0
                     AND NOT EXISTS (SELECT 1 FROM sheet_rows WHERE project = $1 AND position = items.position)
                     ORDER BY items.position"
                ),
                with_answers!(
                    "upload, number, text_column, cells, answer_cells, is_description",
                    "sheet_rows LEFT JOIN items ON items.project = $1 AND items.position = sheet_rows.position",
                    has_few_rows!(),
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
    is_description: i64,
    name: Option<String>,
    text: Option<String>,
    #[sqlx(rename = "answer")]
    right_answer: Option<String>,
    worker: Option<String>,
    question: Option<String>,
    choices: Option<String>,
    excluded: Option<i64>,
    proposals: Option<String>,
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
    /// Its tallies are for the questions of `project`'s codebook.
    pub async fn sheet(
        &self,
        project: &Project,
        rows: SheetRows,
        is_wanted: impl Fn(&SheetRow) -> bool,
        file: &mut RowFile,
    ) -> Result<Outline> {
        let (mut transaction, _) = self.snapshot(project).await?;
        let mut layout =
            Layout { names: column_names(project, &mut transaction).await?, ..Layout::default() };
        let counting = Counting { project, settlements: settlements(&mut *transaction, project).await? };
        let mut counted = HashMap::new();
        let keep = |row: Stored, tallies| {
            counted.insert(row.position, tallies);
            Ok(())
        };
        counting.each(MUCH_REPEATED, &mut transaction, keep).await?;
        let mut outline =
            Outline { annotated: vec![0; project.codebook().questions.len()], ..Outline::default() };
        for query in rows.queries() {
            let write = |row: Stored, tallies| {
                let tallies = counted.get(&row.position).cloned().unwrap_or(tallies);
                let cells = layout.cells(&row)?;
                let is_description = row.is_description != 0;
                let row = SheetRow {
                    proposals: row.proposals(project.codebook())?,
                    id: row.name,
                    text: row.text.unwrap_or_default(),
                    cells,
                    tallies,
                    is_description,
                };
                if is_description {
                    file.add(&row)?;
                } else if is_wanted(&row) {
                    file.add(&row)?;
                    outline.rows += 1;
                    for (annotated, tally) in outline.annotated.iter_mut().zip(&row.tallies) {
                        *annotated += usize::from(tally.people > 0);
                    }
                }
                Ok(())
            };
            counting.each(query, &mut transaction, write).await?;
        }
        file.flush()?;
        Ok(Outline { columns: layout.columns.names().into(), ..outline })
    }
}

struct Counting<'a> {
    project: &'a Project,
    settlements: Settlements,
}

impl Counting<'_> {
    /// Gathers the answers that a query gives for each row.
    async fn each(
        &self,
        query: &'static str,
        connection: &mut AnyConnection,
        mut visit: impl FnMut(Stored, Vec<Tally>) -> Result<()>,
    ) -> Result<()> {
        let codebook = self.project.codebook();
        let place = Place { file: Path::new(&self.project.name).into(), unit: "row", number: 0 };
        let mut found = sqlx::query_as::<_, Stored>(query).bind(self.project.id).fetch(connection);
        let mut next = found.try_next().await?;
        while let Some(first) = next {
            let mut answers = Vec::from_iter(first.answer(codebook, &place)?);
            next = found.try_next().await?;
            while let Some(same) = next.take_if(|other| other.key() == first.key()) {
                answers.extend(same.answer(codebook, &place)?);
                next = found.try_next().await?;
            }
            let right = first.right_answer.as_deref().map(RightAnswers::read).transpose()?;
            let right = right.map(|right| right.responses(codebook)).unwrap_or_default();
            let rows = |question| match right.iter().find(|right| right.question == question) {
                Some(right) => right.rows(codebook, Row::new(&place, String::new())).collect(),
                None => self.ruled(first.position, question, &answers, &place),
            };
            let mut tallies: Vec<_> = (0..codebook.questions.len()).map(rows).map(tally).collect();
            if tallies.iter().all(|tally| tally.people == 0) {
                tallies.clear();
            }
            visit(first, tallies)?;
        }
        Ok(())
    }

    /// The answers to one question that the rulings allow.
    fn ruled(
        &self,
        position: Option<Position>,
        question: usize,
        answers: &[(Response, Row)],
        place: &Place,
    ) -> Vec<Row> {
        let codebook = self.project.codebook();
        let settled = position.and_then(|position| self.settlements.get(&(position, question)));
        let own = answers.iter().filter(|(response, _)| response.question == question);
        let mut rows: Vec<_> = own.flat_map(|(response, row)| response.rows(codebook, row.clone())).collect();
        if let Some(Settled { response: settled, reviewed_in }) = settled {
            let own = settled.rows(codebook, Row::new(place, String::new()));
            if rows.is_empty() {
                return own.collect();
            }
            // A review has highlights of its own.
            rows.extend(own.filter(|_| reviewed_in.is_some()));
            rows.iter_mut().for_each(|row| row.details.settled_label = Some(settled.label_names(codebook)));
        }
        Rulings::apply(rows).0
    }
}

fn tally(rows: Vec<Row>) -> Tally {
    let people = rows.iter().map(|row| &row.annotator).collect::<HashSet<_>>().len();
    let votes =
        rows.into_iter().filter_map(|row| Some((row.label?.to_string(), row.rationales.unwrap_or_default())));
    Tally { people, votes: Votes::count(votes) }
}

impl Stored {
    fn key(&self) -> (Option<i64>, i64) {
        (self.upload, self.number)
    }

    fn proposals(&self, codebook: &Codebook) -> Result<Vec<Option<Proposed>>> {
        let Some(lines) = &self.proposals else { return Ok(Vec::new()) };
        let proposed = |Proposal { response, confidence }| {
            let rows = response.rows(codebook, Row::labelled("", "", &[])).collect();
            Proposed { tally: tally(rows), confidence }
        };
        Ok(Proposal::latest(codebook, lines)?.into_iter().map(|own| own.map(proposed)).collect())
    }

    /// Its answer, if it has one, with as much of its row as the rulings read.
    fn answer(&self, codebook: &Codebook, place: &Place) -> Result<Option<(Response, Row)>> {
        let Some((question, choices)) = self.question.as_ref().zip(self.choices.as_ref()) else {
            return Ok(None);
        };
        let details = Details { excluded: self.excluded.map(|excluded| excluded != 0), ..Details::default() };
        let row = Row { annotator: self.worker.clone(), details, ..Row::new(place, String::new()) };
        Ok(Response::read(codebook, question, choices)?.map(|response| (response, row)))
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
