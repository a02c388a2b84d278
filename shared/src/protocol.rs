//! What a page and its Web Worker say to each other.
//!
//! The page first posts a bundle or its start, and the Web Worker answers [`Reply::Ready`]. From then on each
//! [`Request`] gets one reply. Each message is JSON text and an attachment: the bytes of a [`File`], or the
//! weights of [`Reply::Attention`], one for each of [`crate::text::words`].

use serde::{Deserialize, Serialize};

use crate::text::{PieceCount, Span};

/// Where the server offers the bundle, relative to the page.
pub const BUNDLE_URL: &str = "model.r2a";
/// The same bundle in two parts. The first is enough for the playground's examples.
pub const START_URL: &str = "model-start.r2a";
pub const TABLE_URL: &str = "model-table.r2a";
/// The same for a project's bundle, whose id follows a slash.
pub const MODELS_URL: &str = "models";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum File {
    Bundle,
    Start,
    /// It follows a start, at any time, and gets no reply.
    Table,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// A text to open. Without one, the Web Worker uses the text that it has already encoded.
    pub text: Option<String>,
    /// With a text: how often its pieces have been highlighted in other texts of its task.
    pub counts: Vec<PieceCount>,
    pub highlights: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The Web Worker is listening, and wants the bundle.
    Started,
    Ready(ModelSummary),
    Attention {
        /// From highlight to weights, without opening the text.
        milliseconds: f64,
        /// Whether the text seems to be in a language that the model does not know.
        unfamiliar: bool,
    },
    /// The text needs the table. The reply proper follows once that has come.
    Waiting,
    /// This Web Worker cannot take this text, but can take others.
    Declined(String),
    /// This Web Worker is of no more use.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelSummary {
    pub tasks: Vec<String>,
    pub credits: Vec<String>,
}
