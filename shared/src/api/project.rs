//! What a project's owner sends and sees.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{AttentionSetting, Codebook};

/// A project's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settings {
    pub state: ProjectState,
    pub codebook: Codebook,
    /// The labels of its first question. Setting them is a short way to write a codebook of one question.
    pub labels: Vec<String>,
    /// How many different annotators annotate each item.
    pub overlap: u32,
    /// So many per cent of the items, chosen at random, get `extra_overlap` more annotators.
    pub double_coding: u32,
    pub extra_overlap: u32,
    pub order: TextOrder,
    /// Markdown.
    pub instructions: String,
    /// The language of the annotators' page, such as `es`. Without one, it is that of each annotator's browser.
    pub language: Option<String>,
    /// The columns whose cells annotators see above a text. They see no other.
    pub context: Vec<String>,
    /// Plain text. If there is any, an annotator gets no item before agreeing to it.
    pub consent: String,
    pub attention: AttentionSetting,
    /// For the labels that do not say.
    pub require_highlight: bool,
    /// The most items that an annotator answers in one batch.
    pub worker_limit: Option<u32>,
    /// One item in this many is gold, while there are gold items that the annotator has not had.
    pub gold_every: u32,
    pub lease_seconds: u32,
    /// The link's parameter that holds the annotator's id. Without one it is `worker`, and may be left out.
    pub id_parameter: Option<String>,
    /// The link's parameter that tells one person's submissions apart.
    pub session_parameter: Option<String>,
    /// With this, a newcomer's link must have Prolific's signature.
    pub signed_links: Option<SignedLinks>,
    pub finished: Completion,
    pub no_consent: Completion,
    pub no_work: Completion,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            state: ProjectState::Open,
            codebook: Codebook::default(),
            labels: Vec::new(),
            overlap: 1,
            double_coding: 0,
            extra_overlap: 1,
            order: TextOrder::Random,
            instructions: String::new(),
            language: None,
            context: Vec::new(),
            consent: String::new(),
            attention: AttentionSetting::Live,
            require_highlight: false,
            worker_limit: None,
            gold_every: 10,
            lease_seconds: 600,
            id_parameter: None,
            session_parameter: None,
            signed_links: None,
            finished: Completion::default(),
            no_consent: Completion::default(),
            no_work: Completion::default(),
        }
    }
}

impl Settings {
    pub fn use_prolific(&mut self) {
        (self.id_parameter, self.session_parameter) =
            (Some(PROLIFIC_PARAMETER.into()), Some("SESSION_ID".into()));
    }

    pub fn is_for_prolific(&self) -> bool {
        self.id_parameter.as_deref() == Some(PROLIFIC_PARAMETER)
    }

    /// Whether each annotator types a name of their own.
    pub fn asks_for_names(&self) -> bool {
        self.id_parameter.as_deref() == Some(NAME_PARAMETER)
    }

    /// Whether annotators' ids come from a crowd platform.
    pub fn is_for_platform(&self) -> bool {
        self.id_parameter.is_some() && !self.asks_for_names()
    }

    /// Whether a platform pays by the submission, so that the owner must say how long one is.
    pub fn needs_limit(&self) -> bool {
        self.is_for_prolific() || self.is_for_platform() && self.finished != Completion::default()
    }

    /// An invite's link, from the server's root. Prolific fills in its placeholders.
    pub fn link(&self, invite: &str) -> String {
        let prolific = "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}";
        format!("annotate?invite={invite}{}", if self.is_for_prolific() { prolific } else { "" })
    }
}

/// The link's parameter for an annotator's name, where no platform gives an id.
pub const NAME_PARAMETER: &str = "worker";
/// The link's parameter for a participant's id on Prolific.
pub const PROLIFIC_PARAMETER: &str = "PROLIFIC_PID";

/// One annotator's own link, from the server's root. Its key is in the fragment, which no proxy sees.
pub fn personal_link(invite: &str, id_parameter: Option<&str>, worker: &str, key: &str) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.append_pair("invite", invite).append_pair(id_parameter.unwrap_or(NAME_PARAMETER), worker);
    format!("annotate?{}#key={key}", query.finish())
}

/// What the signature on a link from Prolific must say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SignedLinks {
    /// The host in the study's URL, such as `r2a.example.org`.
    pub domain: String,
    /// The id of the study's workspace on Prolific.
    pub workspace: String,
}

/// Whether items are handed out. Answers to those that have been are always taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ProjectState {
    #[default]
    Open,
    /// Annotators are told to wait.
    Paused,
    /// Annotators are told that they are done.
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

/// The order in which texts are handed out. That of import gives no figures about the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum TextOrder {
    Random,
    Import,
    /// A model chooses three texts in four, and the fourth is drawn at random.
    Model,
}

impl TextOrder {
    pub const ALL: [Self; 3] = [Self::Random, Self::Import, Self::Model];

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Import => "import",
            Self::Model => "model",
        }
    }
}

/// How an annotator goes back to their platform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Completion {
    /// In the settings, `{id}` stands for the annotator's id.
    pub url: Option<String>,
    /// By default, the URL's `cc` parameter.
    pub code: Option<String>,
}

impl Completion {
    /// What an annotator is shown: the URL with their id in it, and the code, which may be the URL's.
    pub fn for_annotator(&self, id: &str) -> Self {
        let id = form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>().replace('+', "%20");
        let url = self.url.as_ref().map(|url| url.replace("{id}", &id));
        let in_url = || {
            let (_, query) = url.as_ref()?.split('#').next()?.split_once('?')?;
            Some(form_urlencoded::parse(query.trim_end().as_bytes()).find(|pair| pair.0 == "cc")?.1.into())
        };
        Self { code: self.code.clone().or_else(in_url), url }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewProject {
    pub name: String,
    /// Those that are left out have their defaults.
    #[cfg_attr(feature = "openapi", schema(value_type = Settings))]
    pub settings: SettingsPatch,
}

/// Some of the keys of [`Settings`], or of an object in it. The others stay as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SettingsPatch(pub Map<String, Value>);

impl SettingsPatch {
    /// The keys whose values differ.
    pub fn between(from: &Settings, to: &Settings) -> Self {
        fn differences(from: &Value, to: Value) -> Map<String, Value> {
            let Value::Object(to) = to else { return Map::new() };
            let changed = to.into_iter().filter(|(key, value)| from[key] != *value);
            let inner = |(key, value): (String, Value)| match from[&key].is_object() && value.is_object() {
                true => (key.clone(), differences(&from[&key], value).into()),
                false => (key, value),
            };
            changed.map(inner).collect()
        }
        Self(differences(&json!(from), json!(to)))
    }

    /// Also sets this key.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.into(), json!(value));
        self
    }

    pub fn apply(&self, settings: &Settings) -> Result<Settings, serde_json::Error> {
        fn merge(target: &mut Value, patch: &Map<String, Value>) {
            for (key, value) in patch {
                match (&mut target[key], value) {
                    (inner @ Value::Object(_), Value::Object(patch)) => merge(inner, patch),
                    (setting, value) => *setting = value.clone(),
                }
            }
        }
        let mut merged = json!(settings);
        merge(&mut merged, &self.0);
        serde_json::from_value(merged)
    }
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
    /// Imported labels that have no annotator yet. They are neither trained on nor counted.
    pub unattributed_labels: u64,
    /// The published bundle, which its pages run, or null for the server's own.
    pub model: Option<String>,
    /// The one that its classifiers start from. It differs while `model` is for display only.
    pub training_model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rehearsal {
    pub study: super::Study,
    pub texts: Vec<String>,
    /// For each text.
    pub contexts: Vec<Vec<super::ShownCell>>,
}

/// It is shown once: only its hash is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Invite {
    pub invite: String,
    /// The link to hand out. The API gives it relative to the server's root.
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkerSummary {
    pub worker: String,
    /// Gold items included.
    pub answered: u64,
    pub skipped: u64,
    pub revoked: bool,
    /// From training, agreement and progress.
    pub excluded: bool,
    pub batches: Vec<BatchSummary>,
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
    /// Null if the annotator has not said.
    pub consent: Option<bool>,
    /// Whether they declined after starting, as when the text had changed.
    pub declined_later: bool,
    pub answered: u64,
    /// Null until the annotator has been told that they are done.
    pub outcome: Option<super::Outcome>,
    /// The completion code that they were shown.
    pub code: Option<String>,
}

/// A consent text that the project has had, and who agreed to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ConsentRecord {
    pub version: u32,
    pub text: String,
    pub agreements: Vec<Agreement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Agreement {
    pub worker: String,
    pub session: Option<String>,
    /// Seconds since 1970.
    pub time: u64,
}

/// The owner's token, in exchange for the code in the link that a new server prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SignIn {
    pub token: String,
}

/// The header of an export that says how many answers its format made it leave out.
pub const LEFT_OUT_HEADER: &str = "r2a-left-out";
