//! A job's request, as the `jobs` table holds it.

use r2a_shared::api::JobRequest;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Stored;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Form {
    Classifier {
        method: Option<String>,
        models: Option<String>,
        dev: Option<String>,
        #[serde(default)]
        seed: u32,
        #[serde(default)]
        distil: bool,
    },
    Bundle {
        #[serde(default)]
        restaurants: bool,
        #[serde(default)]
        sources: Vec<String>,
        #[serde(default)]
        adapt: bool,
        updates: Option<u32>,
    },
    Attention {
        models: Option<String>,
    },
    Curve {
        question: Option<String>,
        method: Option<String>,
        models: Option<String>,
    },
    Styles {},
    Labels {
        classifier: Option<String>,
        to: Option<String>,
        every_item: Option<bool>,
        #[serde(default)]
        least_certain_first: bool,
        #[serde(default)]
        jsonl: bool,
        min_confidence: Option<f32>,
    },
}

impl Stored for JobRequest {
    type Form = Form;
    const VERSION: u32 = 7;

    fn upgrade(version: u32, fields: &mut Map<String, Value>) {
        if version == 1 && fields.get("kind").is_some_and(|kind| kind == "labels") {
            fields.entry("every_item").or_insert(false.into());
        }
        if version < 5 && fields.get("kind").is_some_and(|kind| kind == "curve") {
            fields.insert("method".into(), "r2a".into());
        }
    }
}

impl From<JobRequest> for Form {
    fn from(request: JobRequest) -> Self {
        match request {
            JobRequest::Classifier { method, models, dev, seed, distil } => {
                Self::Classifier { method, models, dev, seed, distil }
            }
            JobRequest::Bundle { restaurants, sources, adapt, updates } => {
                Self::Bundle { restaurants, sources, adapt, updates }
            }
            JobRequest::Attention { models } => Self::Attention { models },
            JobRequest::Curve { question, method, models } => Self::Curve { question, method, models },
            JobRequest::Styles {} => Self::Styles {},
            JobRequest::Labels { classifier, to, every_item, least_certain_first, jsonl, min_confidence } => {
                Self::Labels { classifier, to, every_item, least_certain_first, jsonl, min_confidence }
            }
        }
    }
}

impl From<Form> for JobRequest {
    fn from(request: Form) -> Self {
        match request {
            Form::Classifier { method, models, dev, seed, distil } => {
                Self::Classifier { method, models, dev, seed, distil }
            }
            Form::Bundle { restaurants, sources, adapt, updates } => {
                Self::Bundle { restaurants, sources, adapt, updates }
            }
            Form::Attention { models } => Self::Attention { models },
            Form::Curve { question, method, models } => Self::Curve { question, method, models },
            Form::Styles {} => Self::Styles {},
            Form::Labels { classifier, to, every_item, least_certain_first, jsonl, min_confidence } => {
                Self::Labels { classifier, to, every_item, least_certain_first, jsonl, min_confidence }
            }
        }
    }
}
