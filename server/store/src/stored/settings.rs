//! A project's settings, as the `projects` table holds them.

use r2a_shared::api::{self, AttentionSetting, ProjectState, Settings, TextOrder};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Stored;
use super::question::Question;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    /// The first databases had only open projects.
    #[serde(default)]
    state: State,
    codebook: Vec<Question>,
    overlap: u32,
    double_coding: u32,
    extra_overlap: u32,
    order: Order,
    instructions: String,
    /// The versions before 5 had none.
    language: Option<String>,
    /// Version 1 had none.
    #[serde(default)]
    context: Vec<String>,
    consent: String,
    attention: Attention,
    require_highlight: bool,
    worker_limit: Option<u32>,
    gold_every: u32,
    lease_seconds: u32,
    id_parameter: Option<String>,
    session_parameter: Option<String>,
    signed_links: Option<SignedLinks>,
    finished: Completion,
    no_consent: Completion,
    no_work: Completion,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    #[default]
    Open,
    Paused,
    Closed,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Attention {
    Live,
    After,
    Off,
    /// From version 6.
    Random,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Random,
    Import,
    /// From version 7.
    Model,
}

#[derive(Serialize, Deserialize)]
struct SignedLinks {
    domain: String,
    workspace: String,
}

#[derive(Serialize, Deserialize)]
struct Completion {
    url: Option<String>,
    code: Option<String>,
}

impl Stored for Settings {
    type Form = Form;
    const VERSION: u32 = 7;

    fn upgrade(version: u32, fields: &mut Map<String, Value>) {
        if version < 4 {
            let added =
                [("double_coding", json!(0)), ("extra_overlap", json!(1)), ("order", json!("import"))];
            fields.extend(added.map(|(key, value)| (key.into(), value)));
        }
        if version < 3
            && let Some(Value::Array(labels)) = fields.remove("labels")
        {
            let labels: Vec<_> = labels.into_iter().map(|name| json!({"name": name})).collect();
            fields.insert("codebook".into(), json!([{"name": "label", "kind": "one", "labels": labels}]));
        }
    }
}

impl From<Settings> for Form {
    fn from(settings: Settings) -> Self {
        let completion = |api::Completion { url, code }| Completion { url, code };
        Self {
            state: match settings.state {
                ProjectState::Open => State::Open,
                ProjectState::Paused => State::Paused,
                ProjectState::Closed => State::Closed,
            },
            attention: match settings.attention {
                AttentionSetting::Live => Attention::Live,
                AttentionSetting::After => Attention::After,
                AttentionSetting::Off => Attention::Off,
                AttentionSetting::Random => Attention::Random,
            },
            codebook: settings.codebook.questions.into_iter().map(Into::into).collect(),
            overlap: settings.overlap,
            double_coding: settings.double_coding,
            extra_overlap: settings.extra_overlap,
            order: match settings.order {
                TextOrder::Random => Order::Random,
                TextOrder::Import => Order::Import,
                TextOrder::Model => Order::Model,
            },
            instructions: settings.instructions,
            language: settings.language,
            context: settings.context,
            consent: settings.consent,
            require_highlight: settings.require_highlight,
            worker_limit: settings.worker_limit,
            gold_every: settings.gold_every,
            lease_seconds: settings.lease_seconds,
            id_parameter: settings.id_parameter,
            session_parameter: settings.session_parameter,
            signed_links: settings
                .signed_links
                .map(|api::SignedLinks { domain, workspace }| SignedLinks { domain, workspace }),
            finished: completion(settings.finished),
            no_consent: completion(settings.no_consent),
            no_work: completion(settings.no_work),
        }
    }
}

impl From<Form> for Settings {
    fn from(form: Form) -> Self {
        let completion = |Completion { url, code }| api::Completion { url, code };
        let codebook = api::Codebook { questions: form.codebook.into_iter().map(Into::into).collect() };
        Self {
            state: match form.state {
                State::Open => ProjectState::Open,
                State::Paused => ProjectState::Paused,
                State::Closed => ProjectState::Closed,
            },
            attention: match form.attention {
                Attention::Live => AttentionSetting::Live,
                Attention::After => AttentionSetting::After,
                Attention::Off => AttentionSetting::Off,
                Attention::Random => AttentionSetting::Random,
            },
            labels: codebook.questions.first().map(api::Question::label_names).unwrap_or_default(),
            codebook,
            overlap: form.overlap,
            double_coding: form.double_coding,
            extra_overlap: form.extra_overlap,
            order: match form.order {
                Order::Random => TextOrder::Random,
                Order::Import => TextOrder::Import,
                Order::Model => TextOrder::Model,
            },
            instructions: form.instructions,
            language: form.language,
            context: form.context,
            consent: form.consent,
            require_highlight: form.require_highlight,
            worker_limit: form.worker_limit,
            gold_every: form.gold_every,
            lease_seconds: form.lease_seconds,
            id_parameter: form.id_parameter,
            session_parameter: form.session_parameter,
            signed_links: form
                .signed_links
                .map(|SignedLinks { domain, workspace }| api::SignedLinks { domain, workspace }),
            finished: completion(form.finished),
            no_consent: completion(form.no_consent),
            no_work: completion(form.no_work),
        }
    }
}
