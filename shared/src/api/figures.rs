//! How well a classifier does, and each label's share. Every interval is a 95% one, as `[low, high]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A classifier's answers beside people's, on texts that it did not learn from. Each text counts once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Evaluation {
    /// The weakest class, in plain words.
    pub headline: String,
    /// Whether it does better than chance.
    pub has_learnt: bool,
    pub is_any_of: bool,
    pub texts: u64,
    /// For an any-of question, the share of texts whose labels are all right.
    pub accuracy: f64,
    pub accuracy_interval: [f64; 2],
    /// The accuracy of always giving the commonest answer.
    pub baseline: f64,
    /// The names of `classes`, in the codebook's order.
    pub labels: Vec<String>,
    pub classes: BTreeMap<String, ClassFigures>,
    /// The cells of the confusion matrix that are not empty.
    pub confusion: Vec<Confusion>,
    pub calibration: Vec<CalibrationBin>,
    pub thresholds: Vec<Threshold>,
}

/// A ratio with no cases is 0, and its interval is from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ClassFigures {
    /// How many texts people gave it.
    pub support: u64,
    /// How many the classifier gave it.
    pub predicted: u64,
    pub precision: f64,
    pub precision_interval: [f64; 2],
    pub recall: f64,
    pub recall_interval: [f64; 2],
    pub f1: f64,
    pub f1_interval: [f64; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Confusion {
    #[serde(flatten)]
    pub cell: ConfusionCell,
    pub texts: u64,
}

/// For an any-of question, one of the two is null where only the other side gave that label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ConfusionCell {
    pub people: Option<String>,
    pub classifier: Option<String>,
}

/// The texts whose confidence is within one tenth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CalibrationBin {
    pub texts: u64,
    /// Their mean.
    pub confidence: f64,
    pub accuracy: f64,
    pub accuracy_interval: [f64; 2],
}

/// What comes of labelling only the texts of which the classifier is at least so sure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Threshold {
    pub confidence: f64,
    pub texts: u64,
    /// Of all the texts.
    pub share: f64,
    /// Among those that it labels.
    pub error: f64,
    pub error_interval: [f64; 2],
}

/// What a project's randomly drawn texts say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Figures {
    /// The method of the latest classifier, if its job has evaluated it.
    pub method: Option<String>,
    /// Whether the owner has said that imported annotations are a random sample.
    pub has_declared_sample: bool,
    /// How many texts have an imported annotation that no such declaration covers.
    pub undeclared_texts: u64,
    /// Those that shares can be grouped by.
    pub columns: Vec<String>,
    pub questions: Vec<QuestionFigures>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct QuestionFigures {
    pub question: String,
    pub sample: SampleSize,
    /// Null until a classifier has been trained with a random sample in the project.
    pub evaluation: Option<Evaluation>,
    /// The evaluation's calibration, as SVG.
    pub calibration_plot: Option<String>,
    /// Each proposer, on the same sample.
    pub proposals: Vec<super::ProposalFigures>,
}

/// The random sample that a question's figures come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SampleSize {
    /// With none, there are no figures.
    pub answered: u64,
    /// How many of those were not drawn, but are all the texts of an upload. With others beside them, only shares use these.
    pub in_full: u64,
    /// Drawn texts that were only skipped. A share's interval allows them any label.
    pub skipped: u64,
    /// The project's texts that it cannot speak for, since they came later. Likewise.
    pub later_texts: u64,
    /// Drawn texts that have been answered since the classifier was trained, and that the next one will use.
    pub answered_since: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Shares {
    pub question: String,
    /// The column that the groups come from.
    pub by: Option<String>,
    pub sample: SampleSize,
    /// Whether a classifier has narrowed the intervals.
    pub uses_classifier: bool,
    /// The proposer whose labels have, in its place.
    pub proposer: Option<String>,
    /// Empty if there is no random sample.
    pub lines: Vec<Share>,
    /// The lines, as SVG.
    pub chart: String,
}

/// One label's share of a group's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Share {
    /// Null for all the rows.
    pub group: Option<String>,
    pub label: String,
    pub share: f64,
    pub low: f64,
    pub high: f64,
    /// How many rows the group has.
    pub rows: u64,
    /// How many of its texts are in the sample, and answered.
    pub sampled: u64,
    /// How many plain labels would give as narrow an interval.
    pub worth: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct SampleDeclaration {
    /// Whether the annotations imported so far are of a random sample of the project's present texts.
    pub declared: bool,
}

/// How far the annotators agree on one question, as journals ask for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoderAgreement {
    pub question: String,
    /// Over every pair of answers to one text.
    pub labels: Vec<LabelAgreement>,
    /// Among the 30 annotators with the most shared texts.
    pub pairs: Vec<PairAgreement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PairAgreement {
    pub workers: [String; 2],
    /// How many they have both answered.
    pub texts: u64,
    #[serde(flatten)]
    pub kappa: Kappa,
    pub labels: Vec<LabelAgreement>,
}

/// On whether one label applies. A label that nobody gave has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelAgreement {
    pub label: String,
    /// How many of the compared texts somebody gave it.
    pub texts: u64,
    #[serde(flatten)]
    pub kappa: Kappa,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Kappa {
    /// Cohen's. Null where both always gave one and the same answer.
    pub kappa: Option<f64>,
    /// The share of the answers that are equal.
    pub agreed: f64,
}
