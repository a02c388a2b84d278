//! Reading answers back for the owner's figures, and the owner's rulings on them.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use r2a_formats::{Labels, Names};
use r2a_shared::api::{Answer, AttentionGroup, Disagreement, Opinion, Settlement};
use sqlx::{AnyExecutor, AssertSqlSafe};

use super::long_write::LAST_WHOLE_CHANGE;
use super::right_answers::RightAnswers;
use super::{Error, Lock, Position, Project, ProjectId, Response, Result, Store};

/// An answer to one question, with its item.
pub struct Written {
    pub change: i64,
    pub position: Position,
    pub text: String,
    /// For a gold item: the right labels, if it has any for this question.
    pub right: Option<Option<Vec<usize>>>,
    pub annotator: String,
    pub response: Response,
    pub seconds: Option<f64>,
    /// If it was given while the attention was `random`.
    pub group: Option<AttentionGroup>,
}

/// The owner's rulings, by item and question.
pub type Settlements = BTreeMap<(Position, usize), Settled>;

pub struct Settled {
    pub response: Response,
    /// The project's change, if it is a review: given in sight of a machine's answer.
    pub reviewed_in: Option<i64>,
}

pub(super) async fn settlements(database: impl AnyExecutor<'_>, project: &Project) -> Result<Settlements> {
    let rows =
        sqlx::query_as("SELECT position, question, choices, reviewed_in FROM settlements WHERE project = $1");
    let rows: Vec<(Position, String, String, Option<i64>)> =
        rows.bind(project.id).fetch_all(database).await?;
    let mut settlements = Settlements::new();
    for (position, question, choices, reviewed_in) in rows {
        let settled = Response::read(project.codebook(), &question, &choices)?;
        settlements.extend(
            settled.map(|response| ((position, response.question), Settled { response, reviewed_in })),
        );
    }
    Ok(settlements)
}

impl Store {
    /// Visits each answer written after the change `since`, in the order of writing.
    pub async fn written_since(
        &self,
        project: &Project,
        since: i64,
        mut visit: impl FnMut(Written),
    ) -> Result<()> {
        let mut rows = sqlx::query_as::<_, (i64, Position, String, Option<String>, String, String, String, Option<i64>, Option<String>)>(AssertSqlSafe(format!(
            "SELECT change, annotations.position, text, answer, worker, question, choices, milliseconds, attention
             FROM annotations CROSS JOIN items WHERE annotations.project = $1 AND change > $2 AND change <= {LAST_WHOLE_CHANGE}
             AND items.project = $1 AND items.position = annotations.position ORDER BY change, annotations.position",
        ))).bind(project.id).bind(since).fetch(&self.readers);
        while let Some((change, position, text, answer, annotator, question, choices, spent, attention)) =
            rows.try_next().await?
        {
            let Some(response) = Response::read(project.codebook(), &question, &choices)? else { continue };
            let right = answer.as_deref().map(RightAnswers::read).transpose()?.map(|right| {
                let all = right.responses(project.codebook());
                all.iter().find(|right| right.question == response.question).map(Response::labels)
            });
            let seconds = spent.map(|spent| spent as f64 / 1000.0);
            let group = attention.as_deref().and_then(AttentionGroup::of_recorded);
            visit(Written { change, position, text, right, annotator, response, seconds, group });
        }
        Ok(())
    }

    pub async fn settlements(&self, project: &Project) -> Result<Settlements> {
        settlements(&self.readers, project).await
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

    /// The answers of the annotators who are not excluded, to one question or to all.
    pub async fn opinions(
        &self,
        project: &Project,
        position: Position,
        question: Option<usize>,
    ) -> Result<Vec<Opinion>> {
        let rows: Vec<(String, String, String, Option<String>)> = sqlx::query_as(
            "SELECT name, question, choices, note FROM annotations JOIN workers USING (project, worker)
             WHERE project = $1 AND position = $2 AND excluded = 0 ORDER BY worker",
        )
        .bind(project.id)
        .bind(position)
        .fetch_all(&self.readers)
        .await?;
        let mut opinions = Vec::new();
        for (worker, id, choices, note) in rows {
            let response = Response::read(project.codebook(), &id, &choices)?;
            let Some(response) = response.filter(|own| question.is_none_or(|wanted| wanted == own.question))
            else {
                continue;
            };
            for Answer { question, label, rationales } in response.answers(project.codebook()) {
                opinions.push((
                    response.question,
                    Opinion { worker: worker.clone(), question, label, rationales, note: note.clone() },
                ));
            }
        }
        opinions.sort_by(|a, b| (a.0, &a.1.label).cmp(&(b.0, &b.1.label)));
        Ok(opinions.into_iter().map(|(_, opinion)| opinion).collect())
    }

    /// An item with the answers to one question.
    pub async fn disagreement(
        &self,
        project: &Project,
        position: Position,
        place: usize,
    ) -> Result<Disagreement> {
        let question = &project.codebook().questions[place];
        let (id, text, settled): (_, _, Option<String>) = sqlx::query_as(
            "SELECT name, text, (SELECT choices FROM settlements WHERE project = $1 AND position = $2 AND question = $3)
             FROM items WHERE project = $1 AND position = $2",
).bind(project.id).bind(position).bind(question.id()).fetch_one(&self.readers).await?;
        let settled =
            settled.map(|choices| Response::read(project.codebook(), question.id(), &choices)).transpose()?;
        let (settled_label, settled_labels) =
            match settled.flatten().map(|settled| settled.label_names(project.codebook())) {
                Some(Labels::One(label)) => (Some(label), None),
                Some(Labels::Many(labels)) => (None, Some(labels)),
                None => (None, None),
            };
        let opinions = self.opinions(project, position, Some(place)).await?;
        Ok(Disagreement {
            id,
            text,
            question: question.name.clone(),
            settled_label,
            settled_labels,
            opinions,
        })
    }

    /// No annotation changes. Training reads only those that agree.
    pub async fn settle(&self, project: &Project, settlement: &Settlement) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let position = position_of(lock.connection(), project.id, &settlement.id).await?;
        let question = lock.project.question(settlement.question.as_deref())?;
        let labels = match (&settlement.label, &settlement.labels) {
            (Some(_), Some(_)) => {
                return Err(Error::Invalid("give `label` or `labels`, and not both".into()));
            }
            (label, labels) => label.as_ref().map(std::slice::from_ref).or(labels.as_deref()),
        };
        let settled =
            labels.map(|labels| Response::of_labels(&Names::new(lock.project.codebook()), question, labels));
        let settled = settled.transpose().map_err(Error::invalid)?;
        lock.settle(position, question, settled.as_ref()).await?;
        lock.commit().await
    }
}

impl Lock<'_> {
    /// Without a response, the question is open again.
    pub(super) async fn settle(
        &mut self,
        position: Position,
        question: usize,
        settled: Option<&Response>,
    ) -> Result<()> {
        let codebook = self.project.codebook();
        let id = codebook.questions[question].id().to_owned();
        let change = |statement| sqlx::query(statement).bind(self.project.id).bind(position).bind(id);
        let change = match settled {
            Some(settled) => change(
                "INSERT INTO settlements (project, position, question, choices) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (project, position, question) DO UPDATE SET choices = $4, added_in = NULL, reviewed_in = NULL",
            )
            .bind(settled.columns(codebook).1),
            None => change("DELETE FROM settlements WHERE project = $1 AND position = $2 AND question = $3"),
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
