//! Where each text stands: its state, and the labels that it has.

use std::collections::{BTreeSet, HashMap};

use r2a_shared::api::{Conditions, ItemKind, Standing, TextState};
use r2a_statistics::majority;
use r2a_store::{Position, Project, Response, Result, Settlements, Store};
use serde::{Deserialize, Serialize};

use super::AnnotationIndex;
use super::index::{IndexedAnswer, Item};

/// The annotations, with the owner's rulings on them.
pub struct Standings<'a> {
    pub index: &'a AnnotationIndex,
    project: &'a Project,
    conditions: Conditions,
    excluded: Vec<bool>,
    pub settlements: Settlements,
    right_answers: HashMap<Position, (ItemKind, Vec<Response>)>,
}

/// People's one answer to a question on a text.
#[derive(Clone, Serialize, Deserialize)]
pub enum Majority {
    Labels(Vec<usize>),
    /// Their answer to an earlier question rules it out.
    NotApplicable,
}

impl AnnotationIndex {
    pub async fn standings<'a>(&'a mut self, store: &Store, project: &'a Project) -> Result<Standings<'a>> {
        self.catch_up(store, project).await?;
        Ok(Standings {
            conditions: project.codebook().conditions(),
            excluded: self.among(store.excluded_annotators(project).await?),
            settlements: store.settlements(project).await?,
            right_answers: store.right_answers(project).await?,
            index: self,
            project,
        })
    }
}

impl Standings<'_> {
    pub fn of(&self, position: Position) -> Standing {
        let questions = &self.project.codebook().questions;
        let mut labels = Vec::new();
        for (place, question) in questions.iter().enumerate() {
            let prefix = if questions.len() > 1 { format!("{}: ", question.name) } else { String::new() };
            let given = (0..question.labels.len()).filter(|&label| self.has_label(position, place, label));
            labels.extend(given.map(|label| format!("{prefix}{}", question.labels[label].name)));
        }
        Standing { state: self.state(position), labels }
    }

    pub fn state(&self, position: Position) -> TextState {
        if let Some((kind, _)) = self.right_answers.get(&position) {
            return if *kind == ItemKind::Gold { TextState::Gold } else { TextState::Practice };
        }
        let mut rulings = self.settlements.range((position, 0)..=(position, usize::MAX)).peekable();
        let has_ruling = rulings.peek().is_some();
        let is_reviewed = rulings.any(|(_, own)| own.reviewed_in.is_some());
        let item = self.index.items.get(&position).filter(|item| self.counted(item).next().is_some());
        if item.is_none() && !has_ruling {
            return TextState::Unannotated;
        }
        let codebook = self.project.codebook();
        let is_open = |question: &usize| !self.settlements.contains_key(&(position, *question));
        let is_short = |question| {
            item.map_or(0, |item| self.covering(item, question)) < self.project.overlap_of(position)
        };
        match () {
            () if item.is_some_and(|item| {
                (0..codebook.questions.len()).any(|question| self.is_disputed(position, item, question))
            }) =>
            {
                TextState::Disputed
            }
            () if is_reviewed => TextState::Reviewed,
            () if codebook.asked().filter(is_open).any(is_short) => TextState::Started,
            () if has_ruling => TextState::Settled,
            () => TextState::Complete,
        }
    }

    /// Whether it is the text's right or settled label, or else one that an annotator gave.
    pub fn has_label(&self, position: Position, question: usize, label: usize) -> bool {
        match self.ruling(position, question, true) {
            Some(ruled) => ruled.choices.iter().any(|choice| choice.label == label),
            None => self.index.items.get(&position).is_some_and(|item| {
                self.answers(item, question).any(|answer| answer.labels.contains(&label))
            }),
        }
    }

    /// The text's right or settled answer.
    fn ruling(&self, position: Position, question: usize, counts_reviews: bool) -> Option<&Response> {
        let right = self
            .right_answers
            .get(&position)
            .and_then(|(_, all)| all.iter().find(|right| right.question == question));
        let settled = self.settlements.get(&(position, question));
        right.or(settled.filter(|own| counts_reviews || own.reviewed_in.is_none()).map(|own| &own.response))
    }

    /// Whether the owner has settled it, or has reviewed what annotators said of it.
    pub fn is_ruling(&self, position: Position, question: usize) -> bool {
        let is_annotated = || {
            self.index.items.get(&position).is_some_and(|item| self.answers(item, question).next().is_some())
        };
        self.settlements
            .get(&(position, question))
            .is_some_and(|own| own.reviewed_in.is_none() || is_annotated())
    }

    pub fn has_right_answer(&self, position: Position) -> bool {
        self.right_answers.contains_key(&position)
    }

    /// Those with any annotation or settlement, but for gold items.
    pub fn answered_texts(&self) -> impl Iterator<Item = Position> {
        let settled: BTreeSet<_> = self.settlements.keys().map(|key| key.0).collect();
        let settled = settled.into_iter().filter(|position| !self.index.items.contains_key(position));
        self.index.items.keys().copied().chain(settled).filter(|&position| !self.has_right_answer(position))
    }

    /// For figures: the text's right or settled answer, or else most of its annotators'. A review does not count.
    pub fn majority(&self, position: Position, question: usize) -> Option<Majority> {
        self.answer(position, question, false)
    }

    /// The same for training, where a review does.
    pub fn best_answer(&self, position: Position, question: usize) -> Option<Majority> {
        self.answer(position, question, true)
    }

    fn answer(&self, position: Position, question: usize, counts_reviews: bool) -> Option<Majority> {
        let opens = |label: &usize| self.conditions.opening(question).contains(label);
        match self
            .conditions
            .parent(question)
            .and_then(|parent| self.answer(position, parent, counts_reviews))
        {
            Some(Majority::Labels(labels)) if labels.iter().any(opens) => {}
            Some(_) => return Some(Majority::NotApplicable),
            None => {}
        }
        if let Some(ruled) = self.ruling(position, question, counts_reviews) {
            return Some(Majority::Labels(ruled.labels()));
        }
        let answers: Vec<_> =
            self.answers(self.index.items.get(&position)?, question).map(|answer| &answer.labels).collect();
        let is_any_of = self.project.codebook().questions[question].is_any_of();
        (!answers.is_empty())
            .then(|| Majority::Labels(majority(&answers, is_any_of, &format!("{} {question}", position.0))))
    }

    /// Whether people's answers differ, and the owner has not settled it.
    pub fn is_disputed(&self, position: Position, item: &Item, question: usize) -> bool {
        let mut answers = self.answers(item, question);
        answers.next().is_some_and(|first| answers.any(|other| other.labels != first.labels))
            && !self.settlements.contains_key(&(position, question))
    }

    /// How many of the annotators who count have answered a question, or need not.
    pub fn covering(&self, item: &Item, question: usize) -> usize {
        let covers = |answers: &&[IndexedAnswer]| {
            let chosen = |question| {
                answers.iter().find(|answer| answer.question == question).map(|answer| &answer.labels[..])
            };
            self.conditions.is_covered(question, &chosen)
        };
        self.counted(item).filter(covers).count()
    }

    /// Those to one question that count.
    pub fn answers<'a>(&self, item: &'a Item, question: usize) -> impl Iterator<Item = &'a IndexedAnswer> {
        self.counted(item).flatten().filter(move |answer| answer.question == question)
    }

    /// The annotations of those who are not excluded.
    fn counted<'a>(&self, item: &'a Item) -> impl Iterator<Item = &'a [IndexedAnswer]> {
        item.annotations().filter(|answers| !self.excluded[answers[0].annotator])
    }
}
