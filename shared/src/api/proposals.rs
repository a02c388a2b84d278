//! Another model's labels, and the owner's review of a machine's answers.

use serde::{Deserialize, Serialize};

use super::{Answer, Answers, Evaluation, LearnerStatus};

/// What one model has proposed for one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposer {
    pub proposer: String,
    pub question: String,
    pub texts: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportedProposals {
    pub rows: u64,
    /// One for each text, question and proposer.
    pub proposals: u64,
    pub warnings: Vec<String>,
}

/// A proposer's labels beside people's, on the texts of the random sample that it has labelled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposalFigures {
    pub proposer: String,
    pub evaluation: Evaluation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ReviewKind {
    /// Of texts with no answer, the least certain first.
    #[default]
    Predictions,
    /// Likewise.
    Proposals,
    /// Annotations that the model would have answered otherwise, the most doubted first.
    Doubts,
}

/// What to review.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewSearch {
    pub kind: ReviewKind,
    /// By default, the only one.
    pub question: Option<String>,
    /// By default, the question's first.
    pub proposer: Option<String>,
    /// Only the texts that the machine gives this label. Predictions then come with the most certain first.
    pub label: Option<String>,
    /// The ids of texts to leave out.
    pub passed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ToReview {
    pub learner: LearnerStatus,
    /// The first few. Null until the model has answered; ask again.
    pub items: Option<Vec<ReviewItem>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewItem {
    pub id: String,
    pub text: String,
    /// The machine's, with its evidence as the highlights.
    pub answers: Vec<Answer>,
    /// A proposer's own, if it gave one.
    pub confidence: Option<f32>,
    /// What people have said of the question.
    pub opinions: Vec<super::Opinion>,
}

/// The owner's answer, given in sight of a machine's. It is trained on and fills the sheet, and enters no figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Review {
    /// The item's.
    pub id: String,
    /// Null takes back the item's reviews, or that of `question`.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<super::AnswersBody>))]
    pub answer: Option<Answers>,
    pub question: Option<String>,
}
