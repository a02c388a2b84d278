//! A worker's cards, kept in local storage under a key each, so that they outlive a reload and two
//! tabs see one set.

use std::collections::HashMap;

use leptos::prelude::*;
use r2a_shared::api::{Answer, Assignment, CORRECTABLE_ANSWERS, Skip};
use r2a_shared::text::Span;
use serde::{Deserialize, Serialize};

use crate::page::browser::{forget, keep, kept_keys, listen, recall};

/// The reason for the skip that takes the place of a refused answer.
const GIVEN_UP: &str = "The answer was refused";

/// A lease and all that has been done on it. Browsers hold this form between releases.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub assignment: Assignment,
    pub label: Option<String>,
    pub rationales: Vec<Span>,
    pub seconds: f64,
    /// Whether it is to be worked on: new, or gone back to.
    pub open: bool,
    pub submitted: Option<(Submission, Delivery)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Submission {
    Answer(Answer),
    Skip(Skip),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Delivery {
    Pending,
    Stored,
    Refused(String),
}

impl Card {
    pub fn lease(&self) -> &str {
        &self.assignment.lease
    }

    pub fn delivery(&self) -> Option<&Delivery> {
        self.submitted.as_ref().map(|(_, delivery)| delivery)
    }

    pub fn answer(&self) -> Option<&Answer> {
        match &self.submitted {
            Some((Submission::Answer(answer), _)) => Some(answer),
            _ => None,
        }
    }

    /// Whether the server still lacks something of this card.
    pub fn is_outstanding(&self) -> bool {
        self.delivery() != Some(&Delivery::Stored)
    }

    pub fn is_untouched(&self) -> bool {
        self.submitted.is_none() && self.label.is_none() && self.rationales.is_empty()
    }

    pub fn submit(&mut self, submission: Submission) {
        (self.open, self.submitted) = (false, Some((submission, Delivery::Pending)));
    }

    pub fn give_up(&mut self) {
        self.submit(Submission::Skip(Skip { reason: GIVEN_UP.into() }));
    }

    pub fn is_given_up(&self) -> bool {
        matches!(&self.submitted, Some((Submission::Skip(skip), _)) if skip.reason == GIVEN_UP)
    }

    /// Whether it was gone back to, and has been changed since.
    pub fn is_edited(&self) -> bool {
        self.answer().is_some_and(|sent| {
            self.label.as_ref() != Some(&sent.label) || self.rationales != sent.rationales
        })
    }

    /// Leaves a card that was gone back to as it was submitted.
    pub fn close_unchanged(&mut self) {
        if let Some(answer) = self.answer().cloned() {
            (self.label, self.rationales) = (Some(answer.label), answer.rationales);
        }
        self.open = self.submitted.is_none();
    }
}

#[derive(Clone, Copy)]
pub struct CardStore {
    prefix: StoredValue<String>,
    /// In the order that they were handed out.
    pub cards: RwSignal<Vec<Card>>,
    /// The cards, by lease, that the browser would not keep. Closing the page loses them.
    pub unkept: RwSignal<HashMap<String, Card>>,
}

impl CardStore {
    pub fn open(scope: &str) -> Self {
        let card_store = Self {
            prefix: StoredValue::new(format!("{scope}/")),
            cards: RwSignal::default(),
            unkept: RwSignal::default(),
        };
        card_store.reload();
        listen(leptos::ev::storage, move |_| card_store.reload());
        card_store
    }

    pub fn has_unsent(scope: &str) -> bool {
        kept_cards(&format!("{scope}/")).iter().any(|card| card.submitted.is_some() && card.is_outstanding())
    }

    /// Drops the cards that have not been answered.
    pub fn give_back(self) {
        self.cards
            .get_untracked()
            .iter()
            .filter(|card| card.submitted.is_none())
            .for_each(|card| self.remove(card.lease()));
    }

    fn reload(self) {
        let mut cards = self.unkept.get_untracked();
        for card in kept_cards(&self.prefix.read_value()) {
            cards.entry(card.lease().into()).or_insert(card);
        }
        let mut cards: Vec<_> = cards.into_values().collect();
        cards.sort_by_key(|card| card.assignment.number);
        self.cards.set(cards);
    }

    fn key(self, lease: &str) -> String {
        self.prefix.get_value() + lease
    }

    /// Read afresh, since another tab's change may not have been announced yet.
    fn latest(self, lease: &str) -> Option<Card> {
        let unkept = self.unkept.read_untracked().get(lease).cloned();
        unkept.or_else(|| recall(&self.key(lease)))
    }

    fn put(self, card: Card) {
        match keep(&self.key(card.lease()), &card) {
            true => self.unkept.maybe_update(|unkept| unkept.remove(card.lease()).is_some()),
            false => drop(self.unkept.write().insert(card.lease().into(), card.clone())),
        }
        let mut cards = self.cards.write();
        cards.retain(|other| other.lease() != card.lease());
        let place = cards.partition_point(|other| other.assignment.number <= card.assignment.number);
        cards.insert(place, card);
    }

    pub fn change(self, lease: &str, change: impl FnOnce(&mut Card)) {
        let Some(before) = self.latest(lease) else { return };
        let mut card = before.clone();
        change(&mut card);
        if card != before {
            self.put(card);
        }
    }

    pub fn remove(self, lease: &str) {
        forget(&self.key(lease));
        self.unkept.write().remove(lease);
        self.cards.write().retain(|card| card.lease() != lease);
    }

    /// Whether it was new: a lease can come again, and then keeps its draft.
    pub fn add(self, assignment: Assignment) -> bool {
        if self.latest(&assignment.lease).is_some() {
            self.reload();
            self.change(&assignment.lease, |card| {
                card.assignment.attention = assignment.attention;
                // The server lacks it after all, as when it has been restored from a backup.
                if let Some((_, delivery @ Delivery::Stored)) = &mut card.submitted {
                    *delivery = Delivery::Pending;
                }
            });
            return false;
        }
        let cards = self.cards.get_untracked();
        let sent = cards.iter().rev().filter(|card| card.submitted.is_some());
        for old in sent
            .skip(CORRECTABLE_ANSWERS)
            .filter(|card| !card.is_outstanding() && !card.open && !card.is_given_up())
        {
            self.remove(old.lease());
        }
        self.put(Card {
            assignment,
            label: None,
            rationales: Vec::new(),
            seconds: 0.0,
            open: true,
            submitted: None,
        });
        true
    }

    pub fn skip(self, lease: &str, reason: String) {
        let mut number = u32::MAX;
        self.change(lease, |card| {
            number = card.assignment.number;
            card.submit(Submission::Skip(Skip { reason }));
        });
        // Those fetched ahead had counted it as an answer to come.
        for later in self.cards.get_untracked().iter().filter(|card| card.assignment.number > number) {
            self.change(later.lease(), |card| {
                card.assignment.progress.done = card.assignment.progress.done.saturating_sub(1)
            });
        }
    }

    pub fn find<T>(self, lease: &str, read: impl FnOnce(&Card) -> T) -> Option<T> {
        self.cards.read().iter().find(|card| card.lease() == lease).map(read)
    }

    /// The lease of the card to work on.
    pub fn current(self) -> Option<String> {
        self.cards.read().iter().find(|card| card.open).map(|card| card.lease().into())
    }

    /// The lease of the answer before the current card, while it can be corrected.
    pub fn previous(self) -> Option<String> {
        let cards = self.cards.read();
        let current = cards.iter().find(|card| card.open).map_or(u32::MAX, |card| card.assignment.number);
        let mut answers = cards.iter().rev().filter(|card| card.answer().is_some()).take(CORRECTABLE_ANSWERS);
        answers.find(|card| card.assignment.number < current).map(|card| card.lease().into())
    }
}

fn kept_cards(prefix: &str) -> Vec<Card> {
    kept_keys(prefix).iter().filter_map(|key| recall(key)).collect()
}
