//! Finding a project's texts, and the owner's own work on one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Answers, ConfusionCell, Opinion};

/// How many texts a search gives at a time.
pub const TEXTS_A_PAGE: usize = 20;

/// A text is found if all of this holds of it. Letter case never matters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TextSearch {
    /// Words, or phrases in double quotes. Each is somewhere in the text, its id or its rows' cells.
    pub words: String,
    pub state: Option<TextState>,
    /// The one that `label` and `confusion` belong to. By default, the only one.
    pub question: Option<String>,
    /// Its right or settled label, or else one that its annotators gave.
    pub label: Option<String>,
    /// Its cell in the latest classifier's confusion matrix.
    pub confusion: Option<ConfusionCell>,
    /// Whether an annotator has left a note on it.
    pub with_note: bool,
    /// By column, what one of its rows has in the whole cell.
    pub cells: BTreeMap<String, String>,
    /// How many to pass over.
    pub skip: u32,
}

/// Where a text stands. Excluded annotators' answers do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum TextState {
    Unannotated,
    /// Some question has fewer answers than the overlap, and none is disputed.
    Started,
    Complete,
    Disputed,
    Settled,
    /// The owner has answered it in sight of a machine's answer.
    Reviewed,
    Gold,
    Practice,
}

impl TextState {
    /// Each with its name for people, in the enum's order.
    pub const ALL: [(Self, &str); 8] = [
        (Self::Unannotated, "Not annotated"),
        (Self::Started, "Started"),
        (Self::Complete, "Complete"),
        (Self::Disputed, "Disputed"),
        (Self::Settled, "Settled"),
        (Self::Reviewed, "Reviewed"),
        (Self::Gold, "Gold"),
        (Self::Practice, "Practice"),
    ];

    pub fn title(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// Some of the texts that a search has found, in the order of import.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundTexts {
    pub total: u64,
    /// Those that a search's `cells` can name.
    pub columns: Vec<String>,
    pub texts: Vec<FoundText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundText {
    pub id: String,
    /// Part of the text, from about where the first word was found.
    pub excerpt: String,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Standing {
    pub state: TextState,
    /// Its right or settled labels, or else those that its annotators gave. Among several questions, each is `question: label`.
    pub labels: Vec<String>,
}

/// An item of any kind, with all that is known of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TextDetails {
    pub text: String,
    #[serde(flatten)]
    pub standing: Standing,
    /// Whether it was imported as a text to annotate, even if it is gold now.
    pub in_sheet: bool,
    /// How many imported rows have it.
    pub rows: u64,
    /// The first of those rows' other cells.
    pub cells: Vec<ShownCell>,
    /// Of a gold or practice item.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<super::AnswersBody>))]
    pub right_answer: Option<Answers>,
    pub opinions: Vec<Opinion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ShownCell {
    pub column: String,
    pub value: String,
}

/// The owner's answer to an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OwnAnswer {
    /// The item's.
    pub id: String,
    /// To some or all of the questions, in place of the earlier ones. Null takes them back.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<super::AnswersBody>))]
    pub answer: Option<Answers>,
}
