//! The stored form of a study, which lets the page open without a connection.

use r2a_shared::api::{Practice, Study};
use serde::{Deserialize, Serialize};

use super::Record;
use super::parts::{
    StoredAttention, StoredCell, StoredSpan, from_stored_cells, from_stored_spans, to_stored_cells,
    to_stored_spans,
};

impl Record for Study {
    const VERSION: u32 = 2;
    type Stored = StoredStudy;
}

/// A [`Study`], as it is saved. Version 1 had no HTML and no context.
#[derive(Serialize, Deserialize)]
pub struct StoredStudy {
    id: String,
    #[serde(default)]
    version: String,
    name: String,
    labels: Vec<String>,
    instructions: String,
    instructions_html: Option<String>,
    consent: String,
    #[serde(default)]
    consent_version: u32,
    require_highlight: bool,
    #[serde(rename = "worker_limit")]
    annotator_limit: Option<u32>,
    id_parameter: Option<String>,
    session_parameter: Option<String>,
    #[serde(default)]
    signed_links: bool,
    attention: StoredAttention,
    practice: Vec<StoredPractice>,
}

#[derive(Serialize, Deserialize)]
struct StoredPractice {
    text: String,
    #[serde(default)]
    context: Vec<StoredCell>,
    label: String,
    rationales: Vec<StoredSpan>,
    explanation: Option<String>,
}

impl From<Study> for StoredStudy {
    fn from(study: Study) -> Self {
        Self {
            id: study.id,
            version: study.version,
            name: study.name,
            labels: study.labels,
            instructions: study.instructions,
            instructions_html: study.instructions_html,
            consent: study.consent,
            consent_version: study.consent_version,
            require_highlight: study.require_highlight,
            annotator_limit: study.worker_limit,
            id_parameter: study.id_parameter,
            session_parameter: study.session_parameter,
            signed_links: study.signed_links,
            attention: study.attention.into(),
            practice: study.practice.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<StoredStudy> for Study {
    fn from(stored: StoredStudy) -> Self {
        Self {
            id: stored.id,
            version: stored.version,
            name: stored.name,
            labels: stored.labels,
            instructions: stored.instructions,
            instructions_html: stored.instructions_html,
            consent: stored.consent,
            consent_version: stored.consent_version,
            require_highlight: stored.require_highlight,
            worker_limit: stored.annotator_limit,
            id_parameter: stored.id_parameter,
            session_parameter: stored.session_parameter,
            signed_links: stored.signed_links,
            attention: stored.attention.into(),
            practice: stored.practice.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Practice> for StoredPractice {
    fn from(Practice { text, context, label, rationales, explanation }: Practice) -> Self {
        Self {
            text,
            context: to_stored_cells(context),
            label,
            rationales: to_stored_spans(rationales),
            explanation,
        }
    }
}

impl From<StoredPractice> for Practice {
    fn from(StoredPractice { text, context, label, rationales, explanation }: StoredPractice) -> Self {
        Self {
            text,
            context: from_stored_cells(context),
            label,
            rationales: from_stored_spans(rationales),
            explanation,
        }
    }
}
