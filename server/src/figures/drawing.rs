//! Finding a project's random sample, and choosing the texts that stand for all in the classifier's mean.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use r2a_formats::Row;
use r2a_learn::Method;
use r2a_shared::api::Question;
use r2a_shared::random::seeded;
use r2a_statistics::sample::{Member, Sample, State, Text};
use r2a_store::{History, Position, Project, RankedText, Store};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::cross_fit::{CrossFit, Draw, QuestionSample, SampledText};
use crate::report::{AnnotationIndex, Majority, Standings};

pub(super) const MAX_POOL: usize = 20_000;

/// How many texts to predict, given how many are in the sample. Ten times as many leave an interval
/// about a tenth wider than all would, and a network is slow.
pub fn pool_size(method: Method, sampled: usize) -> usize {
    if method.is_neural() { (10 * sampled).clamp(1_000, MAX_POOL) } else { MAX_POOL }
}

/// A text counts as skipped too if nobody will be asked: it is gold, or a ruling has opened a question that its annotators ruled out.
pub(super) fn state(text: &RankedText, standings: &Standings, question: usize) -> State {
    let is_passed_over = || {
        standings.index.items.get(&text.position).is_some_and(|item| standings.covering(item, question) > 0)
    };
    match standings.majority(text.position, question) {
        Some(_) => State::Answered,
        None if text.history.skipped.has(question) || text.is_gold || is_passed_over() => State::Skipped,
        None => State::Open,
    }
}

impl QuestionSample {
    /// `keys` gives a text's position and cohort.
    pub fn new(
        question: &Question,
        texts: &[Text],
        keys: impl Fn(usize) -> (i64, i64),
        pool_size: impl Fn(usize) -> usize,
    ) -> Self {
        let sample = Sample::of(texts);
        let draw = |&Member { text, chance, variance, rate, is_in_full }: &Member| {
            (text, Draw { chance, variance, rate, is_in_full })
        };
        let drawn: BTreeMap<_, _> = sample.members.iter().map(draw).collect();
        let rows: f64 = texts.iter().map(|text| f64::from(text.draws.max(1))).sum();
        let size = pool_size(drawn.len());
        // The same lots for every question, so that they share their texts.
        let random = &mut seeded(0, "pool", 0);
        let mut own = Self {
            question: question.name.clone(),
            labels: question.label_names(),
            cohorts: Default::default(),
            texts: Vec::new(),
        };
        for (place, text) in texts.iter().enumerate() {
            let chance = if texts.len() <= size {
                1.0
            } else {
                (size as f64 * f64::from(text.draws.max(1)) / rows).min(1.0)
            };
            let pooled = (random.random::<f64>() < chance).then_some(chance);
            let drawn = drawn.get(&place).copied();
            let (position, cohort) = keys(place);
            if sample.covers[place] {
                own.cohorts.insert(cohort);
                own.texts.extend((drawn.is_some() || pooled.is_some()).then_some(SampledText {
                    position,
                    cohort,
                    same_as: position,
                    drawn,
                    pooled,
                    probabilities: Vec::new(),
                    applies: 1.0,
                }));
            }
        }
        own
    }

    /// As it stands in a project, for the question at this place.
    pub(super) fn of_project(
        project: &Project,
        ranked: &[RankedText],
        standings: &Standings,
        place: usize,
        pool_size: impl Fn(usize) -> usize,
    ) -> Self {
        let conditions = project.codebook().conditions();
        let with_earlier: Vec<_> =
            std::iter::successors(Some(place), |&later| conditions.parent(later)).collect();
        let has_declared = ranked.iter().any(|text| text.history.declared.has(place));
        let text = |text: &RankedText| {
            let History { asked, skipped, answered, declared, .. } = text.history;
            let state = state(text, standings, place);
            let is_ruled_out =
                || matches!(standings.majority(text.position, place), Some(Majority::NotApplicable));
            let is_declared = has_declared
                && text.cohort <= project.declared_change
                && state == State::Answered
                && (declared.has(place)
                    || with_earlier.iter().any(|&earlier| declared.has(earlier)) && is_ruled_out());
            // It is drawn for the questions that it went out with. One with no lease left was an erased annotator's.
            let went_out = match state {
                State::Answered => answered.has(place),
                State::Skipped => skipped.has(place),
                State::Open => asked.has(place) || asked.is_empty(),
            };
            Text {
                rank: if is_declared { -1 } else { text.rank },
                draws: text.draws,
                cohort: text.cohort.max(project.declared_change),
                is_drawn: text.is_drawn && went_out || is_declared,
                state,
            }
        };
        let texts: Vec<_> = ranked.iter().map(text).collect();
        Self::new(
            &project.codebook().questions[place],
            &texts,
            |text| (ranked[text].position.0, ranked[text].cohort),
            pool_size,
        )
    }

    /// People's answer to each of its texts.
    pub(super) fn answers(&self, standings: &Standings, place: usize) -> Vec<Option<Majority>> {
        self.texts.iter().map(|text| standings.majority(Position(text.position), place)).collect()
    }
}

/// The random sample's answered texts for one question, each with people's labels and its weight.
pub async fn answered_sample(
    store: &Store,
    project: &Project,
    standings: &Standings<'_>,
    place: usize,
) -> Result<Vec<(Position, Vec<usize>, f64)>> {
    let sample =
        QuestionSample::of_project(project, &store.ranked_texts(project).await?, standings, place, |_| 0);
    let answers = sample.answers(standings, place);
    let texts = sample.distinct(&answers, project.codebook().questions[place].is_any_of());
    Ok(texts.into_iter().map(|(text, labels, weight)| (Position(text.position), labels, weight)).collect())
}

/// All that a job needs to know of the random sample.
#[derive(Serialize, Deserialize)]
pub struct Drawn {
    pub cross_fit: CrossFit,
    /// By question, one for each of its sample's texts.
    pub answers: Vec<Vec<Option<Majority>>>,
    /// By position.
    pub texts: BTreeMap<i64, String>,
}

impl Drawn {
    /// With no method, there is nothing to predict, and it has only the sample itself.
    pub async fn read(store: &Store, project: &Project, method: Option<Method>) -> Result<Self> {
        let mut index = AnnotationIndex::default();
        let standings = index.standings(store, project).await?;
        let ranked = store.ranked_texts(project).await?;
        let places = 0..project.codebook().questions.len();
        let size = |sampled| method.map_or(0, |method| pool_size(method, sampled));
        let mut questions: Vec<_> = places
            .map(|place| QuestionSample::of_project(project, &ranked, &standings, place, size))
            .collect();
        let mut texts = BTreeMap::new();
        for position in
            questions.iter().flat_map(|own| &own.texts).map(|text| text.position).collect::<HashSet<_>>()
        {
            texts.extend(store.text_at(project, Position(position)).await?.map(|item| (position, item.text)));
        }
        // Some may have been removed meanwhile.
        questions.iter_mut().for_each(|own| own.texts.retain(|text| texts.contains_key(&text.position)));
        let answers =
            questions.iter().enumerate().map(|(place, own)| own.answers(&standings, place)).collect();
        Ok(Self { cross_fit: CrossFit::new(questions), answers, texts })
    }

    /// The keys of the answered texts in one question's sample.
    pub fn keys(&self, question: usize) -> HashSet<String> {
        let answered = self.cross_fit.questions[question].answered(&self.answers[question]);
        answered.into_iter().map(|(text, ..)| Row::key_of(&self.texts[&text.position])).collect()
    }
}
