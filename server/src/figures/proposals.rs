//! Other models' labels on the random sample. None has seen people's answers there, so none needs cross-fitting.

use std::collections::{BTreeMap, HashMap};

use r2a_shared::api::{ProposalFigures, Question};
use r2a_statistics::{Case, evaluate};
use r2a_store::{Position, Project, Proposal, Result, Store};

use super::QuestionSample;
use crate::report::Majority;

/// By proposer and text.
async fn proposals_for(
    store: &Store,
    project: &Project,
    question: usize,
    positions: impl Iterator<Item = i64>,
) -> Result<BTreeMap<String, HashMap<i64, Proposal>>> {
    let mut all = BTreeMap::<_, HashMap<_, _>>::new();
    let positions: Vec<_> = positions.map(Position).collect();
    for (position, proposer, proposal) in store.proposals_at(project, question, &positions).await? {
        all.entry(proposer).or_default().insert(position.0, proposal);
    }
    Ok(all)
}

/// By label. What it is not sure of is spread over the other labels.
fn probabilities(question: &Question, proposal: &Proposal) -> Vec<f32> {
    let count = question.labels.len();
    let confidence = proposal.confidence.unwrap_or(1.0);
    let mut all =
        vec![if question.is_any_of() { 0.0 } else { (1.0 - confidence) / (count - 1) as f32 }; count];
    proposal.response.labels().into_iter().for_each(|label| all[label] = confidence);
    all
}

impl QuestionSample {
    /// Each proposer against `answers`, of which there is one for each of its texts.
    pub(super) async fn score_proposals(
        &self,
        store: &Store,
        project: &Project,
        question: usize,
        answers: &[Option<Majority>],
    ) -> Result<Vec<ProposalFigures>> {
        let is_any_of = project.codebook().questions[question].is_any_of();
        let texts = self.distinct(answers, is_any_of);
        let proposals =
            proposals_for(store, project, question, texts.iter().map(|text| text.0.position)).await?;
        let score = |(proposer, own): (String, HashMap<i64, Proposal>)| {
            let case = |(text, people, weight): &(&super::cross_fit::SampledText, Vec<usize>, f64)| {
                let Proposal { response, confidence } = own.get(&text.position)?;
                let confidence = confidence.unwrap_or(1.0);
                Some(Case {
                    people: people.clone(),
                    classifier: response.labels(),
                    confidence,
                    weight: *weight,
                })
            };
            let cases: Vec<_> = texts.iter().filter_map(case).collect();
            ProposalFigures { proposer, evaluation: evaluate(&self.labels, &cases, is_any_of) }
        };
        Ok(proposals.into_iter().map(score).collect())
    }

    /// Takes one proposer's labels as its predictions. A text with no proposal is predicted to have no label.
    pub(super) async fn predict_by(
        &mut self,
        proposer: &str,
        store: &Store,
        project: &Project,
        place: usize,
    ) -> Result<()> {
        let question = &project.codebook().questions[place];
        let mut proposals =
            proposals_for(store, project, place, self.texts.iter().map(|text| text.position)).await?;
        let own = proposals.remove(proposer).unwrap_or_default();
        for text in &mut self.texts {
            let proposed = own.get(&text.position).map(|proposal| probabilities(question, proposal));
            text.probabilities = proposed.unwrap_or_else(|| vec![0.0; question.labels.len()]);
        }
        Ok(())
    }
}
