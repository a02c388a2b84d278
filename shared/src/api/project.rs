//! What a project's owner sends and sees.

use serde::{Deserialize, Serialize};

/// A project's settings. They are also stored in this form, so a new one needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settings {
    pub state: ProjectState,
    pub labels: Vec<String>,
    /// How many different workers annotate each item.
    pub overlap: u32,
    /// Plain text.
    pub instructions: String,
    /// Plain text. If there is any, a worker gets no item before agreeing to it.
    pub consent: String,
    pub attention: AttentionMode,
    pub require_highlight: bool,
    /// The most items that a worker answers in one batch.
    pub worker_limit: Option<u32>,
    /// One item in this many is gold, while there are gold items that the worker has not had.
    pub gold_every: u32,
    pub lease_seconds: u32,
    /// The link's parameter that holds the worker's id. Without one it is `worker`, and may be left out.
    pub id_parameter: Option<String>,
    /// The link's parameter that tells one person's submissions apart.
    pub session_parameter: Option<String>,
    pub finished: Completion,
    pub no_consent: Completion,
    pub no_work: Completion,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            state: ProjectState::Open,
            labels: Vec::new(),
            overlap: 1,
            instructions: String::new(),
            consent: String::new(),
            attention: AttentionMode::Live,
            require_highlight: false,
            worker_limit: None,
            gold_every: 10,
            lease_seconds: 600,
            id_parameter: None,
            session_parameter: None,
            finished: Completion::default(),
            no_consent: Completion::default(),
            no_work: Completion::default(),
        }
    }
}

impl Settings {
    pub fn use_prolific(&mut self) {
        (self.id_parameter, self.session_parameter) =
            (Some("PROLIFIC_PID".into()), Some("SESSION_ID".into()));
    }

    pub fn is_for_prolific(&self) -> bool {
        self.id_parameter.as_deref() == Some("PROLIFIC_PID")
    }

    /// An invite's link, from the server's root. Prolific fills in its placeholders.
    pub fn link(&self, invite: &str) -> String {
        let prolific = "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}";
        format!("annotate?invite={invite}{}", if self.is_for_prolific() { prolific } else { "" })
    }
}

/// Whether items are handed out. Answers to those that have been are always taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ProjectState {
    Open,
    /// Workers are told to wait.
    Paused,
    /// Workers are told that they are done.
    Closed,
}

impl ProjectState {
    pub const ALL: [Self; 3] = [Self::Open, Self::Paused, Self::Closed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Paused => "paused",
            Self::Closed => "closed",
        }
    }
}

/// When a worker sees the attention that their highlight gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum AttentionMode {
    Live,
    After,
    Off,
}

impl AttentionMode {
    pub const ALL: [Self; 3] = [Self::Live, Self::After, Self::Off];

    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::After => "after",
            Self::Off => "off",
        }
    }
}

/// How a worker goes back to their platform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Completion {
    /// In the settings, `{id}` stands for the worker's id.
    pub url: Option<String>,
    /// By default, the URL's `cc` parameter.
    pub code: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewProject {
    pub name: String,
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProjectSummary {
    pub name: String,
    pub settings: Settings,
    pub items: u64,
    pub gold_items: u64,
    pub practice_items: u64,
    pub annotations: u64,
    /// The published bundle, or null for the server's own.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rehearsal {
    pub study: super::Study,
    pub texts: Vec<String>,
}

/// The start of a file, as an import would read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FilePreview {
    pub columns: Vec<String>,
    pub rows: Vec<PreviewRow>,
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
}

/// Its text and quotes are cut short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PreviewRow {
    pub id: Option<String>,
    pub text: String,
    pub label: Option<String>,
    pub quotes: Vec<String>,
    pub annotator: Option<String>,
}

/// It is shown once: only its hash is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Invite {
    pub invite: String,
    /// The link to hand out. The API gives it relative to the server's root.
    pub url: String,
}

/// What imported rows are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ItemKind {
    #[default]
    Work,
    Gold,
    Practice,
}

impl ItemKind {
    pub const ALL: [Self; 3] = [Self::Work, Self::Gold, Self::Practice];

    pub fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Gold => "gold",
            Self::Practice => "practice",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Imported {
    pub rows: u64,
    /// Those that the project did not have.
    pub items: u64,
    /// Those that the project did not have.
    pub annotations: u64,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerSummary {
    pub worker: String,
    /// Gold items included.
    pub answered: u64,
    pub skipped: u64,
    pub revoked: bool,
    /// From training and agreement.
    pub excluded: bool,
    pub batches: Vec<BatchSummary>,
}

/// Which items to take out of a project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Withdrawal {
    pub kind: ItemKind,
    /// By default, every item of that kind.
    pub id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Withdrawn {
    pub removed: u64,
    /// Those that stay, because a worker has had them or they have an annotation.
    pub kept: u64,
}

/// In a body, since an id such as `..` cannot stand in a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerName {
    pub worker: String,
}

/// One person's submission on a platform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BatchSummary {
    pub session: Option<String>,
    /// Null if the worker has not said.
    pub consent: Option<bool>,
    pub answered: u64,
    /// Null until the worker has been told that they are done.
    pub outcome: Option<super::Outcome>,
    /// The completion code that they were shown.
    pub code: Option<String>,
}

/// Ends the refusal of a file with no text column. The console puts its own advice in its place.
pub const TEXT_COLUMN_ADVICE: &str =
    "Name the text's with --text-column in `r2a convert` or `r2a project import`, or text_column in the API";
