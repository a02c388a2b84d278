//! Reading a file's labels as proposals for the texts that a project has.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, ensure};
use futures_util::TryStreamExt;
use r2a_formats::{BadRows, Names, Record, Row, Rows, Warnings, fold};
use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::confidence::Confidence;
use super::{AT_ONCE, NO_CONFIDENCE, PARTS};
use crate::import::{MAX_ROWS, answered_question};
use crate::{Choice, Error, Position, Project, Response, Result, Store, rules, to_json};

const MAX_PROPOSERS: usize = 20;

/// Whose a file's proposals are, and how sure.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(default)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ProposalOptions {
    /// The model that gave the labels [default: each row's annotator, or else "proposals"]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub proposer: Option<String>,
    /// The column that says how sure it was, from 0 to 1 or in per cent; or '' for none [default: QUESTION_confidence or confidence]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub confidence_column: Option<String>,
}

/// One label of one item.
struct Proposed {
    position: Position,
    question: usize,
    /// Its place among the proposers.
    proposer: usize,
    choice: Option<Choice>,
    confidence: Option<Confidence>,
}

/// Finds a project's items without holding their texts.
struct Items {
    hasher: RandomState,
    /// In order.
    hashes: Vec<Hashed>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hashed {
    /// Of what all spellings of the text share.
    key: u64,
    text: u64,
    id: u64,
    position: Position,
}

fn having(items: &[Hashed], field: fn(&Hashed) -> u64, hash: u64) -> &[Hashed] {
    &items
        [items.partition_point(|item| field(item) < hash)..items.partition_point(|item| field(item) <= hash)]
}

impl Items {
    /// The item with this text and id, or else all with this text, or else all with another spelling of it.
    /// It says whether they are spelt as the row is.
    fn of(&self, row: &Row) -> (&[Hashed], bool) {
        let alike = having(&self.hashes, |item| item.key, self.hasher.hash_one(fold(&row.text_key())));
        let same = having(alike, |item| item.text, self.hasher.hash_one(&row.text));
        let named = row.id_text().map(|id| having(same, |item| item.id, self.hasher.hash_one(id)));
        match same {
            [] => (alike, false),
            _ => (named.filter(|named| !named.is_empty()).unwrap_or(same), true),
        }
    }
}

struct Reading<'a> {
    names: Names<'a>,
    options: &'a ProposalOptions,
    items: Items,
    proposers: Vec<String>,
    /// The latest. Of one entry's rows, only the first has its cells.
    record: Option<Record>,
    has_confidence_column: bool,
    proposed: Vec<Proposed>,
}

impl Reading<'_> {
    fn add(&mut self, mut row: Row, warnings: &Warnings) -> anyhow::Result<()> {
        self.record = row.record.take().or(self.record.take());
        let Some(question) = answered_question(&row, &self.names)? else { return Ok(()) };
        if row.text.trim().is_empty() {
            warnings.add(&row.place, "a row with no text gets no proposal");
            return Ok(());
        }
        let spans = row.rationales.take().unwrap_or_default();
        rules::spans(&row.text, &spans)?;
        let label = row.label.as_ref().map(|label| self.names.label_in_file(question, &label.to_string()));
        let mut choice = label.transpose()?.map(|label| Choice { label, rationales: Some(spans) });
        let proposer = self.proposer(&row)?;
        let confidence = self.confidence(question)?;
        let (items, is_exact) = self.items.of(&row);
        ensure!(!items.is_empty(), "the project does not have this text; import the file's texts first");
        let spans = choice.as_mut().and_then(|choice| choice.rationales.as_mut());
        if let Some(spans) = spans.filter(|spans| !is_exact && !spans.is_empty()) {
            warnings.add(
                &row.place,
                "the text is spaced or spelt otherwise than the project's, so its evidence is left out",
            );
            spans.clear();
        }
        let proposed = |item: &Hashed| Proposed {
            position: item.position,
            question,
            proposer,
            choice: choice.clone(),
            confidence,
        };
        self.proposed.extend(items.iter().map(proposed));
        Ok(())
    }

    fn proposer(&mut self, row: &Row) -> anyhow::Result<usize> {
        let name = self.options.proposer.as_deref().or(row.annotator.as_deref()).unwrap_or("proposals");
        let name = rules::name("the proposer", name)?;
        if let Some(place) = self.proposers.iter().position(|own| own == name || fold(own) == fold(name)) {
            return Ok(place);
        }
        ensure!(self.proposers.len() < MAX_PROPOSERS, "a project may have up to {MAX_PROPOSERS} proposers");
        self.proposers.push(name.into());
        Ok(self.proposers.len() - 1)
    }

    fn confidence(&mut self, question: usize) -> anyhow::Result<Option<Confidence>> {
        let Some(Record { header, cells }) = &self.record else { return Ok(None) };
        let names = match &self.options.confidence_column {
            Some(name) => vec![name.clone()],
            None => vec![
                format!("{}_confidence", self.names.codebook.questions[question].name),
                "confidence".into(),
            ],
        };
        let place =
            |name: &String| header.iter().position(|own| !name.is_empty() && fold(&own.name) == fold(name));
        let Some(column) = names.iter().find_map(place) else { return Ok(None) };
        self.has_confidence_column = true;
        cells
            .iter()
            .find(|cell| cell.0 == column)
            .map_or(Ok(None), |cell| Confidence::read(&cell.1.to_string()))
    }
}

impl Store {
    /// Nothing is written unless every row is good. A text's new proposal takes the place of that proposer's earlier one.
    /// It gives how many rows there were, and how many proposals. The reader must keep the cells.
    pub async fn import_proposals(
        &self,
        project: &Project,
        rows: Rows,
        options: &ProposalOptions,
        warnings: &Warnings,
    ) -> Result<(u64, u64)> {
        let mut proposers: Vec<_> =
            self.proposers(project).await?.into_iter().map(|own| own.proposer).collect();
        proposers.dedup();
        let mut reading = Reading {
            names: Names::new(project.codebook()),
            options,
            items: self.hashed_items(project).await?,
            proposers,
            record: None,
            has_confidence_column: false,
            proposed: Vec::new(),
        };
        let mut bad = BadRows::default();
        let mut count = 0;
        for row in rows.filter(|row| !row.as_ref().is_ok_and(|row| row.is_description)) {
            count += 1;
            if count.max(reading.proposed.len() as i64) > MAX_ROWS {
                return Err(Error::Invalid(format!(
                    "a file may have up to {MAX_ROWS} rows, and give as many proposals"
                )));
            }
            let added = row.and_then(|row| {
                let place = row.place.clone();
                reading.add(row, warnings).context(place)
            });
            added.or_else(|fault| bad.add(fault))?;
        }
        bad.none()?;
        let Reading { mut proposed, proposers, has_confidence_column, .. } = reading;
        if proposed.is_empty() {
            return Err(Error::Invalid("no row has a label; say which column has them".into()));
        }
        if let Some(name) =
            options.confidence_column.as_ref().filter(|name| !name.is_empty() && !has_confidence_column)
        {
            return Err(Error::Invalid(format!("the file has no column {name:.80?}")));
        }
        let scale =
            Confidence::scale(proposed.iter().filter_map(|own| own.confidence)).map_err(Error::invalid)?;
        let key = |own: &Proposed| (own.position, own.question, own.proposer);
        proposed.sort_by_key(key);
        let answers: Vec<_> = proposed.chunk_by(|a, b| key(a) == key(b)).collect();
        let is_divided = |labels: &&&[Proposed]| {
            let label = |own: &Proposed| own.choice.as_ref().map(|choice| choice.label);
            !project.codebook().questions[labels[0].question].is_any_of()
                && labels.iter().any(|own| label(own) != label(&labels[0]))
        };
        if let divided @ 1.. = answers.iter().filter(is_divided).count() {
            warnings.add_line(format!(
                "texts whose rows have different labels, of which the first is taken: {divided}"
            ));
        }
        for part in answers.chunks(AT_ONCE) {
            self.write_proposals(project, part, &proposers, scale).await?;
        }
        Ok((count as u64, answers.len() as u64))
    }

    async fn hashed_items(&self, project: &Project) -> Result<Items> {
        let hasher = RandomState::new();
        let items = sqlx::query_as::<_, (String, String, Position)>(
            "SELECT text, name, position FROM items WHERE project = $1 AND (answer IS NULL OR was_work = 1)",
        );
        let hash = |(text, id, position): (String, String, _)| Hashed {
            key: hasher.hash_one(fold(&Row::key_of(&text))),
            text: hasher.hash_one(text),
            id: hasher.hash_one(id),
            position,
        };
        let mut hashes: Vec<_> =
            items.bind(project.id).fetch(&self.readers).map_ok(hash).try_collect().await?;
        hashes.sort_unstable();
        Ok(Items { hasher, hashes })
    }

    /// Each of `answers` has the labels of one item, question and proposer.
    async fn write_proposals(
        &self,
        project: &Project,
        answers: &[&[Proposed]],
        proposers: &[String],
        scale: f32,
    ) -> Result<()> {
        let codebook = project.codebook();
        let row = |labels: &&[Proposed]| {
            let Proposed { position, question, proposer, .. } = labels[0];
            let labels = if codebook.questions[question].is_any_of() { labels } else { &labels[..1] };
            let response =
                Response::new(question, labels.iter().filter_map(|own| own.choice.clone()).collect());
            let (question, choices) = response.columns(codebook);
            let least =
                labels.iter().filter_map(|own| Some(own.confidence?.fraction(scale))).reduce(f32::min);
            let confidence = least.map_or(NO_CONFIDENCE, |least| (least * PARTS).round() as i64);
            (position.0, question, &proposers[proposer], choices, confidence)
        };
        let rows = to_json(&answers.iter().map(row).collect::<Vec<_>>());
        let mut lock = self.lock(project.id).await?;
        if (lock.project.text_changes, lock.project.codebook()) != (project.text_changes, codebook) {
            return Err(Error::Conflict(
                "the project's texts or codebook changed meanwhile; import the file again".into(),
            ));
        }
        let written = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO proposals (project, change, position, question, proposer, choices, confidence)
             SELECT $1, $2, CAST(value->>0 AS BIGINT), value->>1, value->>2, value->>3, CAST(value->>4 AS BIGINT) FROM {} WHERE TRUE
             ON CONFLICT (project, position, question, proposer) DO UPDATE SET
                choices = excluded.choices, confidence = excluded.confidence, change = $2",
            self.engine.rows("$3")
        )));
        written.bind(project.id).bind(lock.project.change).bind(rows).execute(lock.connection()).await?;
        lock.commit().await
    }
}
