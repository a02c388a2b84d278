//! How a study is going.

use serde::{Deserialize, Serialize};

use super::WorkerSummary;
use crate::text::Span;

/// Gold items count only towards annotators' figures, and excluded annotators towards neither agreement nor progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    pub name: String,
    pub items: u64,
    /// Those that have their overlap of annotations.
    pub complete_items: u64,
    pub annotations: u64,
    /// The annotations that it would take to complete every item.
    pub annotations_left: u64,
    pub median_seconds: Option<f64>,
    /// The texts that training would read under each label. A disputed text counts under each of its labels.
    pub labels: Vec<LabelCount>,
    pub training_texts: u64,
    /// The items with two annotations or more.
    pub compared_items: u64,
    /// Krippendorff's alpha, nominal. Null where no two answers could differ.
    pub label_alpha: Option<f64>,
    /// The same on whether each word is highlighted.
    pub highlight_alpha: Option<f64>,
    /// The items whose labels differ, less those that are settled.
    pub disagreements: u64,
    pub settled: u64,
    pub workers: Vec<WorkerReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelCount {
    pub label: String,
    pub texts: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerReport {
    #[serde(flatten)]
    pub summary: WorkerSummary,
    pub gold_answered: u64,
    pub gold_accuracy: Option<f64>,
    pub median_seconds: Option<f64>,
    /// Of the words in their texts.
    pub marked_share: Option<f64>,
    /// From the latest job of the kind `styles`.
    pub style: Option<String>,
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
    pub settled_label: Option<String>,
    pub opinions: Vec<Opinion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Opinion {
    pub worker: String,
    pub label: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<u32>>))]
    pub rationales: Vec<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settlement {
    /// The item's.
    pub id: String,
    /// Null opens the question again.
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exclusion {
    pub worker: String,
    pub excluded: bool,
}
