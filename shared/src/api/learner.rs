//! The model that learns as answers come in: how it stands, what it has found, and what it suggests.

use serde::{Deserialize, Serialize};

/// The most code points in a phrase to search with.
pub const MAX_PHRASE_CODE_POINTS: usize = 2_000;
/// The most ids in one request.
pub const MAX_IDS: usize = 1_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum LearnerState {
    /// Nothing needs it, or no server that runs jobs has taken it up yet.
    #[default]
    Idle,
    /// It is loading its pretrained models.
    Starting,
    Running,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LearnerStatus {
    pub state: LearnerState,
    pub error: Option<String>,
    /// How many texts it ranks. Of a large project's, they are a sample.
    pub ranked: u64,
    /// How many of those it has read.
    pub read: u64,
    /// How many annotated texts it last knew of.
    pub learnt: u64,
}

/// How the work on one question is going.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LiveView {
    pub question: String,
    pub learner: LearnerStatus,
    /// How many have an answer to it.
    pub texts: u64,
    /// What annotators have spent on those.
    pub minutes: f64,
    /// Counts, and not shares: texts may have been chosen for their labels.
    pub cases: Vec<LabelCases>,
    /// Null until the model has answered.
    pub accuracy: Option<LiveAccuracy>,
    pub suggestion: Suggestion,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelCases {
    pub label: String,
    pub texts: u64,
}

/// The model on the random sample, each text predicted by a fit that did not learn from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LiveAccuracy {
    /// The sample's answered texts.
    pub sampled: u64,
    /// How many of them have each label.
    pub cases: Vec<LabelCases>,
    /// The accuracy of always giving the commonest answer.
    pub baseline: f64,
    /// Whether it now does better than chance.
    pub has_learnt: bool,
    /// Each has learnt from twice as many texts as the one before. There are none without a sample.
    pub points: Vec<LivePoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LivePoint {
    /// The first so many that were annotated.
    pub texts: u64,
    pub minutes: f64,
    pub accuracy: f64,
    pub accuracy_interval: [f64; 2],
    /// The mean over the labels that the sample has.
    pub f1: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Suggestion {
    pub step: NextStep,
    /// The one to find more of.
    pub label: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum NextStep {
    GoOn,
    FindMore,
    Stop,
}

/// What to find more like. It needs a `text` or a `label`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PassageSearch {
    /// Words, an example or a highlight.
    pub text: String,
    /// By default, the only one.
    pub question: Option<String>,
    /// With no `text`, it searches with this label's examples, definition and latest highlights.
    pub label: Option<String>,
}

/// Passages of texts that have no answer, the nearest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundPassages {
    pub learner: LearnerStatus,
    /// What it searched with.
    pub phrases: Vec<String>,
    /// Null until the model has answered; ask again.
    pub passages: Option<Vec<FoundPassage>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundPassage {
    /// Its text's.
    pub id: String,
    pub passage: String,
}

/// Texts to hand out before any others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FirstTexts {
    pub ids: Vec<String>,
}
