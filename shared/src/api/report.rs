//! How a study is going.

use serde::{Deserialize, Serialize};

use super::{AttentionExperiment, QuestionKind, WorkerSummary};
use crate::text::Span;

/// Gold items count only towards annotators' figures, and excluded annotators towards neither agreement nor progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    pub name: String,
    pub items: u64,
    /// Those that have their overlap of answers to every question.
    pub complete_items: u64,
    pub annotations: u64,
    /// The annotations that it would take to complete every item.
    pub annotations_left: u64,
    /// Those that all the items take, when none has any.
    pub annotations_wanted: u64,
    pub median_seconds: Option<f64>,
    /// The first of `questions`.
    #[serde(flatten)]
    pub first: QuestionReport,
    pub questions: Vec<QuestionReport>,
    pub workers: Vec<WorkerReport>,
    /// Once there is an answer that was given while the attention was `random`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention_experiment: Option<AttentionExperiment>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct QuestionReport {
    pub question: String,
    pub question_kind: QuestionKind,
    /// The texts that training would read under each label. A disputed text counts under each of its labels.
    pub labels: Vec<LabelCount>,
    pub training_texts: u64,
    /// The items with two answers or more.
    pub compared_items: u64,
    /// Krippendorff's alpha: nominal, ordinal for a scale, or for sets by how many labels differ. Null where no two answers could differ.
    pub label_alpha: Option<f64>,
    /// Its 95% interval.
    pub label_alpha_interval: Option<[f64; 2]>,
    /// Nominal alpha on whether each word is highlighted.
    pub highlight_alpha: Option<f64>,
    /// The items whose labels differ, less those that are settled.
    pub disagreements: u64,
    pub settled: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelCount {
    pub label: String,
    pub texts: u64,
    /// For an any-of question: alpha on whether this label applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerReport {
    #[serde(flatten)]
    pub summary: WorkerSummary,
    /// Each question of a gold item counts as one.
    pub gold_answered: u64,
    pub gold_accuracy: Option<f64>,
    pub median_seconds: Option<f64>,
    /// Of the words in their texts.
    pub marked_share: Option<f64>,
    /// From the latest job of the kind `styles`.
    pub style: Option<String>,
    /// Those of any question.
    pub flags: Vec<Flag>,
    /// In the codebook's order.
    pub questions: Vec<WorkerOnQuestion>,
}

/// An annotator's figures for one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerOnQuestion {
    pub question: String,
    pub gold_answered: u64,
    pub gold_accuracy: Option<f64>,
    pub marked_share: Option<f64>,
    pub flags: Vec<Flag>,
}

/// A reason to look at an annotator's answers, and no more than that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Flag {
    MarksEverything,
    MarksNothing,
    OneLabel,
    TooFast,
    MissesGold,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Disagreements {
    pub total: u64,
    pub items: Vec<Disagreement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Disagreement {
    pub id: String,
    pub text: String,
    pub question: String,
    pub settled_label: Option<String>,
    /// The same for an any-of question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled_labels: Option<Vec<String>>,
    pub opinions: Vec<Opinion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Opinion {
    pub worker: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// Null if none of an any-of question's labels applies.
    pub label: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<u32>>))]
    pub rationales: Vec<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settlement {
    /// The item's.
    pub id: String,
    /// By default, the only one.
    pub question: Option<String>,
    /// With neither this nor `labels`, the question is open again.
    pub label: Option<String>,
    /// For an any-of question: all that apply.
    pub labels: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exclusion {
    pub worker: String,
    pub excluded: bool,
}
