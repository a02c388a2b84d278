//! What the classroom and its Web Worker say to each other.
//!
//! The page posts a [`Work`] as JSON text, or a [`ModelKind`] with a file's bytes attached: for a bundle
//! in parts, those of both. Each gets one [`Finding`].

use serde::{Deserialize, Serialize};

use crate::protocol::ModelSummary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelKind {
    Bundle,
    /// A classifier whose attention serves as an oracle's.
    Oracle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Read(Query),
    /// Fits the [payoff's task](super::PayoffTask), with these marks on the words of each training text.
    Fit(Vec<Vec<bool>>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub highlights: Vec<Highlight>,
    /// Whether to give the encoder's states, which are large.
    pub states: bool,
    /// Whether to give the last highlight's values by piece.
    pub pieces: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Highlight {
    /// By word.
    pub marks: Vec<bool>,
    /// If not, the generator reads zeros for the frequency.
    pub with_frequency: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    /// The Web Worker is listening.
    Started,
    Bundle(ModelSummary),
    Oracle,
    /// The file cannot be used, and the models are as they were.
    Refused(String),
    Reading(Reading),
    Fitted(Fitted),
    /// The Web Worker is of no more use.
    Failed(String),
}

/// What two classifiers make of each test text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub labels_alone: Vec<Guess>,
    pub with_highlights: Vec<Guess>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guess {
    pub class: usize,
    /// Each word's share of the votes for that class.
    pub weights: Vec<f32>,
}

/// Attention is by word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// R2A's, for each highlight.
    pub generated: Vec<Vec<f32>>,
    /// That of each of the bundle's task heads.
    pub heads: Vec<Vec<f32>>,
    /// That of the oracle, if one has been loaded.
    pub oracle: Option<Vec<f32>>,
    pub unfamiliar: bool,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// As the vocabulary spells it.
    pub name: String,
    pub id: u32,
    /// Forward, then reverse.
    pub state: Vec<f32>,
    pub mark: bool,
    pub frequency: f32,
    pub score: f32,
    pub attention: f32,
}

impl Highlight {
    pub fn new(marks: Vec<bool>) -> Self {
        Self { marks, with_frequency: true }
    }
}
