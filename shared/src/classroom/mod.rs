//! What the classroom page works with, apart from its views.

mod examples;
mod exhibits;
#[cfg(feature = "model")]
mod fitting;
#[cfg(feature = "model")]
mod inspector;
mod link;
mod measures;
mod messages;
mod payoff;
#[cfg(feature = "model")]
mod votes;

pub use examples::{Example, ExamplesError, read_examples};
pub use exhibits::*;
#[cfg(feature = "model")]
pub use inspector::Inspector;
pub use link::{DamagedLink, Link};
pub use measures::{as_weights, cosine_distance, disturbed, mean, spread};
pub use messages::*;
pub use payoff::{PayoffTask, PayoffText};

use crate::text::{Span, words};

/// More would fit neither a projector nor a link.
pub const MAX_WORDS: usize = 300;
const MAX_CODE_POINTS: usize = 4_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a lesson's text can have at most {MAX_WORDS} words and {MAX_CODE_POINTS} characters")]
pub struct TooLong;

pub fn check_length(text: &str) -> Result<(), TooLong> {
    let fits = text.chars().nth(MAX_CODE_POINTS).is_none() && words(text).nth(MAX_WORDS).is_none();
    fits.then_some(()).ok_or(TooLong)
}

/// What a text is judged on, and the highlight that answers it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub name: String,
    pub highlights: Vec<Span>,
}
