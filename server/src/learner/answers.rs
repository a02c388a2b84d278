//! A project's answers as the model learns from them: one for each text and question, with the owner's reviews.

use std::collections::{HashMap, HashSet};

use r2a_learn::active::{Lesson, Marks, Subject};
use r2a_shared::api::Codebook;
use r2a_store::Position;

use super::pool::lot;
use crate::report::{Majority, Standings};

/// For each question. A fit's time grows with the square of this.
const MAX_LESSONS: usize = 2_000;

/// One text's answer to one question.
pub struct Answered {
    pub position: Position,
    pub labels: Vec<usize>,
    pub marks: Marks,
    /// What its annotators spent on it.
    pub seconds: f64,
    /// Whether it is the owner's settlement or review.
    pub is_ruled: bool,
}

impl Answered {
    /// In the order in which they came. Texts that the question does not apply to are in the set alone.
    pub fn all(standings: &Standings, question: usize) -> (Vec<Self>, HashSet<Position>) {
        let mut all = Vec::new();
        let mut closed = HashSet::new();
        for position in standings.answered_texts() {
            let Some(answer) = standings.best_answer(position, question) else { continue };
            closed.insert(position);
            let Majority::Labels(labels) = answer else { continue };
            let item = standings.index.items.get(&position);
            let given = || item.into_iter().flat_map(|item| standings.answers(item, question));
            let settled = standings.settlements.get(&(position, question));
            let agreeing = given().filter(|own| *own.labels == *labels);
            let marks = Marks {
                words: agreeing.flat_map(|own| own.marks.iter().flatten().cloned()).collect(),
                spans: settled.and_then(|own| own.response.highlights()).unwrap_or_default(),
            };
            let change = given().map(|own| own.change).min().or(settled.and_then(|own| own.reviewed_in));
            let seconds = given().filter_map(|own| own.seconds).sum();
            all.push((change, Self { position, labels, marks, seconds, is_ruled: settled.is_some() }));
        }
        // An import's come in one change, and may be sorted by label.
        all.sort_by_cached_key(|(change, own)| (*change, lot(own.position)));
        (all.into_iter().map(|(_, own)| own).collect(), closed)
    }
}

/// The places of the answers to learn from. Of too many, the commonest labels give up theirs.
pub fn lesson_places(answers: &[Answered]) -> Vec<usize> {
    let mut places: Vec<_> = (0..answers.len()).collect();
    if places.len() > MAX_LESSONS {
        let mut counts = HashMap::<_, usize>::new();
        let mut rank =
            |place: usize| *counts.entry(&answers[place].labels).and_modify(|count| *count += 1).or_default();
        // The latest are kept, so that a new answer always counts.
        let mut ranked: Vec<_> = places.iter().rev().map(|&place| (rank(place), place)).collect();
        ranked.sort_unstable();
        places = ranked[..MAX_LESSONS].iter().map(|own| own.1).collect();
        places.sort_unstable();
    }
    places
}

pub fn subject(codebook: &Codebook, question: usize, answers: &[Answered]) -> Subject {
    let conditions = codebook.conditions();
    let lesson = |place: usize| {
        let Answered { position, labels, marks, .. } = &answers[place];
        Lesson { key: position.0, labels: labels.clone(), marks: marks.clone() }
    };
    Subject {
        labels: codebook.questions[question].labels.clone(),
        is_any_of: codebook.questions[question].is_any_of(),
        is_asked: codebook.asked().any(|asked| asked == question),
        only_if: conditions.parent(question).map(|parent| (parent, conditions.opening(question).into())),
        lessons: lesson_places(answers).into_iter().map(lesson).collect(),
    }
}
