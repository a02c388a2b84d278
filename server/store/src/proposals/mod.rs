//! Other models' labels. They are no annotations: they take no place, and nothing trains on them.

mod confidence;
mod importing;

use futures_util::TryStreamExt;
pub use importing::ProposalOptions;
use r2a_formats::fold;
use r2a_shared::api::{Codebook, Proposer};
use sqlx::AssertSqlSafe;

use super::{Error, Position, Project, Response, Result, Store, to_json};

/// A stored confidence is in these parts of 1.
const PARTS: f32 = 1e6;
const NO_CONFIDENCE: i64 = -1;
/// So many are written under one lock, which annotators wait for.
const AT_ONCE: usize = 500;

/// All the proposals for the row of `items`, the latest last, for [`Proposal::latest`].
macro_rules! proposals_of_item {
    () => {
        "(SELECT string_agg(own.question || '\n' || own.choices || '\n' || own.confidence, '\n' ORDER BY own.change, own.proposer)
          FROM proposals own WHERE own.project = $1 AND own.position = items.position)"
    };
}
pub(crate) use proposals_of_item;

pub struct Proposal {
    pub response: Response,
    pub confidence: Option<f32>,
}

impl Proposal {
    fn read(codebook: &Codebook, question: &str, choices: &str, confidence: i64) -> Result<Option<Self>> {
        let confidence = (confidence != NO_CONFIDENCE).then(|| confidence as f32 / PARTS);
        Ok(Response::read(codebook, question, choices)?.map(|response| Self { response, confidence }))
    }

    /// For each question, that which was imported last.
    pub(crate) fn latest(codebook: &Codebook, lines: &str) -> Result<Vec<Option<Self>>> {
        let mut latest: Vec<_> = codebook.questions.iter().map(|_| None).collect();
        for [question, choices, confidence] in lines.split('\n').collect::<Vec<_>>().as_chunks().0 {
            let confidence = confidence.parse().map_err(anyhow::Error::from)?;
            if let Some(proposal) = Self::read(codebook, question, choices, confidence)? {
                let place = proposal.response.question;
                latest[place] = Some(proposal);
            }
        }
        Ok(latest)
    }
}

impl Store {
    /// By name, and then by question.
    pub async fn proposers(&self, project: &Project) -> Result<Vec<Proposer>> {
        let counts = sqlx::query_as(
            "SELECT proposer, question, COUNT(*) FROM proposals WHERE project = $1 GROUP BY 1, 2 ORDER BY 1, 2",
        );
        let counts: Vec<(String, String, i64)> = counts.bind(project.id).fetch_all(&self.readers).await?;
        let codebook = project.codebook();
        let named = |(proposer, question, texts): (String, String, i64)| {
            let question = codebook.questions[codebook.question(&question)?].name.clone();
            Some(Proposer { proposer, question, texts: texts as u64 })
        };
        Ok(counts.into_iter().filter_map(named).collect())
    }

    /// The stored spelling of the name of one who has proposals for this question. Without a name, it is the first.
    pub async fn proposer(&self, project: &Project, question: usize, name: Option<&str>) -> Result<String> {
        let question = &project.codebook().questions[question].name;
        let own = self.proposers(project).await?.into_iter().filter(|own| own.question == *question);
        let names: Vec<_> = own.map(|own| own.proposer).collect();
        let found = names.iter().find(|own| name.is_none_or(|name| fold(own) == fold(name)));
        found.cloned().ok_or_else(|| match name.filter(|_| !names.is_empty()) {
            Some(name) => Error::NotFound(format!(
                "{name:.80?} has no proposals for {question:?}; these have: {names:?}"
            )),
            None => Error::NotFound(format!("no proposals for {question:?} have been imported")),
        })
    }

    /// Everyone's for one question on these items, each with its item and its proposer.
    pub async fn proposals_at(
        &self,
        project: &Project,
        question: usize,
        positions: &[Position],
    ) -> Result<Vec<(Position, String, Proposal)>> {
        let id = project.codebook().questions[question].id();
        let rows = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT position, proposer, choices, confidence FROM proposals WHERE project = $1 AND position {} AND question = $3",
            self.engine.among_rows("$2", "BIGINT")
        )));
        let positions: Vec<_> = positions.iter().map(|position| [position.0]).collect();
        let rows: Vec<(Position, String, String, i64)> =
            rows.bind(project.id).bind(to_json(&positions)).bind(id).fetch_all(&self.readers).await?;
        let mut proposals = Vec::new();
        for (position, proposer, choices, confidence) in rows {
            let proposal = Proposal::read(project.codebook(), id, &choices, confidence)?;
            proposals.extend(proposal.map(|proposal| (position, proposer, proposal)));
        }
        Ok(proposals)
    }

    /// The first `count` that `is_wanted`, the least confident first.
    pub async fn least_confident(
        &self,
        project: &Project,
        question: usize,
        proposer: &str,
        count: usize,
        is_wanted: impl Fn(Position, &Proposal) -> bool,
    ) -> Result<Vec<(Position, Proposal)>> {
        let id = project.codebook().questions[question].id();
        let rows = sqlx::query_as::<_, (Position, String, i64)>(
            "SELECT position, choices, confidence FROM proposals WHERE project = $1 AND proposer = $2 AND question = $3
             ORDER BY confidence, position",
        );
        let mut rows = rows.bind(project.id).bind(proposer).bind(id).fetch(&self.readers);
        let mut found = Vec::new();
        while found.len() < count
            && let Some((position, choices, confidence)) = rows.try_next().await?
        {
            let proposal = Proposal::read(project.codebook(), id, &choices, confidence)?;
            found.extend(proposal.filter(|own| is_wanted(position, own)).map(|own| (position, own)));
        }
        Ok(found)
    }

    /// Removes all of one proposer's, and counts them. Reviews of them stay.
    pub async fn remove_proposals(&self, project: &Project, proposer: &str) -> Result<u64> {
        let mut names = self.proposers(project).await?.into_iter().map(|own| own.proposer);
        let name = names.find(|own| fold(own) == fold(proposer));
        let name =
            name.ok_or_else(|| Error::NotFound(format!("the project has no proposals of {proposer:.80?}")))?;
        let mut removed = 0;
        loop {
            let mut lock = self.lock(project.id).await?;
            let some = sqlx::query(
                "DELETE FROM proposals WHERE (project, position, question, proposer) IN (
                    SELECT project, position, question, proposer FROM proposals WHERE project = $1 AND proposer = $2
                    ORDER BY question, confidence, position LIMIT $3)",
            );
            let some = some.bind(project.id).bind(&name).bind(AT_ONCE as i64);
            let count = some.execute(lock.connection()).await?.rows_affected();
            lock.commit().await?;
            removed += count;
            if count == 0 {
                self.engine.empty_log().await;
                return Ok(removed);
            }
        }
    }
}
