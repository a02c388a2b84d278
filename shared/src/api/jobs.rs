//! Training in the server, and using what it makes. Progress and results are also stored in these forms,
//! so they only gain fields with defaults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::{Span, joined};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum JobRequest {
    /// Fits a classifier for every question, as `r2a fit` does for one, on the project's bundle. It is then
    /// cross-fitted on the randomly drawn texts, for the project's figures.
    Classifier {
        /// By default, `auto`.
        method: Option<String>,
        /// For `auto`: one of the `models` that `/choices` lists. By default, those that suit the texts.
        models: Option<String>,
        /// A project whose annotations choose the settings. By default, cross-validation does.
        dev: Option<String>,
        #[serde(default)]
        seed: u32,
        /// Whether to distil it on the project's texts, as `r2a distil` does. The figures are then the distilled classifier's.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        distil: bool,
    },
    /// Trains an R2A bundle, as `r2a train` does.
    Bundle {
        /// Whether the public restaurant corpus is among the source tasks.
        #[serde(default)]
        restaurants: bool,
        /// The projects whose annotations are source tasks.
        #[serde(default)]
        sources: Vec<String>,
        /// Whether this project's texts are the unlabelled target.
        #[serde(default)]
        adapt: bool,
        /// By default, 1,000.
        updates: Option<u32>,
    },
    /// Trains a bundle for display only on the project's own texts, as `r2a learn-attention` does.
    Attention {
        /// As for a classifier. By default, the latest classifier's, or else those that suit the texts.
        models: Option<String>,
    },
    /// Cross-validates learning with and without the highlights.
    Curve {
        /// By default, the first that takes one label.
        question: Option<String>,
        /// As for a classifier. By default, the latest classifier's method and models, or else `auto`.
        method: Option<String>,
        models: Option<String>,
    },
    /// Fits the annotator model, for each annotator's style.
    Styles {},
    /// Writes the project's sheet: its rows as they were imported, each with people's answer or the classifier's.
    Labels {
        /// The job that made the classifier. By default, the latest. A whole sheet can do without one.
        classifier: Option<String>,
        /// The sheet's format: `csv`, which is the default, `tsv`, `xlsx`, `parquet` or `jsonl`.
        to: Option<String>,
        /// Whether the annotated texts are in the file too. By default they are, unless `jsonl` is set.
        every_item: Option<bool>,
        #[serde(default)]
        least_certain_first: bool,
        /// Not the sheet, but a JSON line for each item, with the classifier's probabilities and attention.
        #[serde(default)]
        jsonl: bool,
        /// A predicted answer that is less sure than this stays blank, and its text is the next to be handed out.
        min_confidence: Option<f32>,
    },
}

/// Which variant a [`JobRequest`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Classifier,
    Bundle,
    Attention,
    Curve,
    Styles,
    Labels,
}

impl JobKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Classifier => "classifier",
            Self::Bundle => "bundle",
            Self::Attention => "attention",
            Self::Curve => "curve",
            Self::Styles => "styles",
            Self::Labels => "labels",
        }
    }
}

impl JobRequest {
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Classifier { .. } => JobKind::Classifier,
            Self::Bundle { .. } => JobKind::Bundle,
            Self::Attention { .. } => JobKind::Attention,
            Self::Curve { .. } => JobKind::Curve,
            Self::Styles {} => JobKind::Styles,
            Self::Labels { .. } => JobKind::Labels,
        }
    }

    /// Whether it reads the annotations of the project with this name, where `is_own` says that the job is that project's.
    pub fn reads_annotations_of(&self, project: &str, is_own: bool) -> bool {
        let is_named = |name: &String| name.trim() == project;
        match self {
            Self::Classifier { dev, .. } => is_own || dev.as_ref().is_some_and(is_named),
            Self::Bundle { sources, .. } => sources.iter().any(is_named),
            Self::Attention { .. } | Self::Curve { .. } | Self::Styles {} => is_own,
            Self::Labels { .. } => is_own && self.describes_annotators(),
        }
    }

    /// Whether what it makes holds single annotators' answers or styles.
    pub fn describes_annotators(&self) -> bool {
        match self {
            Self::Classifier { method, .. } => method.as_deref() == Some("annotator-crf"),
            Self::Styles {} => true,
            // The owner's own columns may hold imported answers.
            Self::Labels { every_item, jsonl, .. } => *every_item == Some(true) || !jsonl,
            Self::Bundle { .. } | Self::Attention { .. } | Self::Curve { .. } => false,
        }
    }

    /// The name of the file that it makes, if it makes one.
    pub fn file_name(&self) -> Option<String> {
        match self {
            Self::Classifier { .. } => Some("classifier.r2a".into()),
            Self::Bundle { .. } => Some("bundle.r2a".into()),
            Self::Attention { .. } => Some("attention.r2a".into()),
            Self::Labels { jsonl: true, .. } => Some("labels.jsonl".into()),
            Self::Labels { to, .. } => Some(format!("labels.{}", to.as_deref().unwrap_or("csv"))),
            Self::Curve { .. } | Self::Styles {} => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Job {
    pub id: String,
    pub request: JobRequest,
    pub state: JobState,
    /// Seconds since 1970.
    pub created: u64,
    pub progress: JobProgress,
    pub result: Option<JobResult>,
    /// Why it failed.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum JobState {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
}

impl JobState {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JobProgress {
    pub device: String,
    pub stage: String,
    pub step: u64,
    /// The stage's most steps, if it has a limit.
    pub steps: Option<u64>,
    /// About how long the stage has to go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_left: Option<u64>,
    pub losses: Vec<LossCurve>,
    pub notes: Vec<String>,
}

/// One stage's loss on held-out rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LossCurve {
    pub stage: String,
    /// `[step, loss]`.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<f64>>))]
    pub points: Vec<(u64, f32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum JobResult {
    Classifier {
        method: String,
        annotations: u64,
        setting: String,
        /// What `auto` chose and why: a heading, then a line for each candidate.
        #[serde(default)]
        explanation: Vec<String>,
        /// That of the first of `verdicts`, if there is one question that takes one label.
        accuracy: Option<f32>,
        /// For each question, on its random sample and then on the dev set, where there are those.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        verdicts: Vec<Verdict>,
        /// For each question that could not be trained, why.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        left_out: Vec<String>,
        /// If it was distilled, how often each part agrees with its teacher: a heading, then a line for each label.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        agreement: Vec<Vec<String>>,
        /// How many of the project's texts it labels in a second, if there are a thousand to time it on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        texts_a_second: Option<f32>,
    },
    /// `model` is the id to publish it by, and `accuracies` are on each source task's held-out rows.
    Bundle {
        model: String,
        accuracies: BTreeMap<String, Option<f32>>,
    },
    /// `model` is the id to publish it by.
    Attention {
        model: String,
        #[serde(flatten)]
        learnt: LearntAttention,
    },
    Curve(LearningCurve),
    Styles {
        styles: BTreeMap<String, String>,
    },
    /// The file has a row for each of `items`, which have a label, and of `blank`, which have none.
    Labels {
        items: u64,
        #[serde(default)]
        blank: u64,
        /// How many texts are the next to be handed out, since the classifier was unsure of them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sent: Option<u64>,
    },
}

impl JobResult {
    /// The id of the bundle that the job made.
    pub fn model(&self) -> Option<&String> {
        match self {
            Self::Bundle { model, .. } | Self::Attention { model, .. } => Some(model),
            _ => None,
        }
    }
}

/// The annotations with which a project's own attention is worth training.
pub const ANNOTATIONS_FOR_ATTENTION: u64 = 30;

/// What a project's own attention learnt from, and how it differs from the bundle that it started from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LearntAttention {
    /// The texts with people's highlights.
    pub highlighted_texts: u64,
    /// Those with a classifier's evidence in their place.
    pub predicted_texts: u64,
    pub examples: Vec<AttentionExample>,
}

/// A passage of a text that was left out of training, under a loose highlight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttentionExample {
    pub text: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<u32>))]
    pub highlight: Span,
    /// A weight for each word.
    pub before: Vec<f32>,
    pub after: Vec<f32>,
}

/// How a classifier did on one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Verdict {
    pub question: String,
    /// The label of an any-of question, where a dev set has a verdict for each.
    pub label: Option<String>,
    /// The project that it was scored on. If null, it was this one's random sample.
    pub dev: Option<String>,
    pub accuracy: f64,
    /// The weakest class, in plain words.
    pub headline: String,
    /// The accuracy, in words.
    pub summary: String,
}

/// Accuracies are shares of held-out annotations, with each text weighing the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LearningCurve {
    pub points: Vec<CurvePoint>,
    /// What highlights add at the last point.
    pub highlight_gain: Estimate,
    /// What the last doubling of the texts added, with highlights.
    pub doubling_gain: Estimate,
    /// Whether it was scored on randomly drawn texts. If not, it compares the two ways, but says nothing of the project's accuracy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_sample: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CurvePoint {
    pub texts: u64,
    pub with_highlights: Estimate,
    pub labels_only: Estimate,
}

/// A mean with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Publication {
    /// A bundle that one of the project's jobs made, or null for the server's own.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PredictRequest {
    pub texts: Vec<String>,
    /// By default, the only one.
    pub question: Option<String>,
    /// The job that made the classifier. By default, the latest.
    pub classifier: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Prediction {
    /// Null for an empty text. For an any-of question, the likeliest of `labels`.
    pub label: Option<String>,
    /// For an any-of question: all that apply. Each label then has a probability of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<String>>,
    pub probabilities: BTreeMap<String, f32>,
    /// A span for each word.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<u32>>))]
    pub tokens: Vec<Span>,
    /// A weight for each word.
    pub attention: Vec<f32>,
    /// The passages that a person would have highlighted for the label, or for any of `labels`.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<u32>>))]
    pub evidence: Vec<Span>,
    /// For an any-of question: the passages for each of `labels`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Vec<Vec<u32>>>))]
    pub label_evidence: BTreeMap<String, Vec<Span>>,
}

impl Prediction {
    /// For an any-of question: chooses the labels that are more likely than not, the likeliest first, and keeps only their evidence.
    pub fn choose_any(&mut self) {
        let mut likely: Vec<_> = self.probabilities.iter().filter(|(_, yes)| **yes > 0.5).collect();
        likely.sort_by(|a, b| b.1.total_cmp(a.1));
        let labels: Vec<_> = likely.into_iter().map(|(label, _)| label.clone()).collect();
        self.label = labels.first().cloned();
        self.keep_evidence_for(&labels);
        self.labels = Some(labels);
    }

    /// For an any-of question.
    pub fn keep_evidence_for(&mut self, labels: &[String]) {
        self.label_evidence.retain(|label, _| labels.contains(label));
        self.evidence = joined(self.label_evidence.values().flatten().copied().collect());
    }

    /// The probability of its label, or of its least certain yes or no to an any-of question's labels.
    pub fn confidence(&self) -> f32 {
        let probabilities = self.probabilities.values().copied();
        match self.labels {
            Some(_) => probabilities.map(|yes| yes.max(1.0 - yes)).fold(1.0, f32::min),
            None => probabilities.fold(0.0, f32::max),
        }
    }
}
