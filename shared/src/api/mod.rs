//! The bodies of the HTTP API's requests and answers.

pub mod advice;
mod answers;
mod attention;
mod choices;
mod codebook;
mod figures;
mod imports;
mod jobs;
mod learner;
mod project;
mod proposals;
pub mod refusals;
mod report;
mod team;
mod texts;
mod work;

pub use answers::*;
pub use attention::*;
pub use choices::*;
pub use codebook::*;
pub use figures::*;
pub use imports::*;
pub use jobs::*;
pub use learner::*;
pub use project::*;
pub use proposals::*;
pub use report::*;
use serde::{Deserialize, Serialize};
pub use team::*;
pub use texts::*;
pub use work::*;

/// The most code points in a project's text.
pub const MAX_ITEM_CODE_POINTS: usize = 100_000;
/// The most annotators who annotate one item.
pub const MAX_OVERLAP: u32 = 1_000;
/// The most questions in a codebook.
pub const MAX_QUESTIONS: usize = 20;
/// The most labels of one question.
pub const MAX_LABELS: usize = 500;
/// The most spans in one answer.
pub const MAX_SPANS: usize = 2_000;
/// The most code points in a name, an id or a label.
pub const MAX_NAME_CODE_POINTS: usize = 200;
/// The most code points in the reason for a skip.
pub const MAX_REASON_CODE_POINTS: usize = 1_000;
/// How many of an annotator's latest answers can be corrected.
pub const CORRECTABLE_ANSWERS: usize = 5;

/// The body of every answer that is not a success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Fault {
    pub error: String,
    /// For an import: each row that cannot be used, with its place and cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<String>,
}
