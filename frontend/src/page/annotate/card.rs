//! A text that an annotator has been given, with their draft or answer.

use r2a_shared::api::{Answer, Assignment, Skip};
use r2a_shared::text::Span;

/// The reason for the skip that takes the place of a refused answer.
const GIVEN_UP: &str = "The answer was refused";

/// A lease and all that has been done on it.
#[derive(Clone, PartialEq)]
pub struct Card {
    pub assignment: Assignment,
    pub label: Option<String>,
    pub rationales: Vec<Span>,
    pub seconds: f64,
    /// Whether it is to be worked on: new, or gone back to.
    pub open: bool,
    pub submitted: Option<(Submission, Delivery)>,
}

#[derive(Clone, PartialEq)]
pub enum Submission {
    Answer(Answer),
    Skip(Skip),
}

#[derive(Clone, PartialEq)]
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
        self.open = false;
        self.submitted = Some((submission, Delivery::Pending));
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
            self.label = Some(answer.label);
            self.rationales = answer.rationales;
        }
        self.open = self.submitted.is_none();
    }
}
