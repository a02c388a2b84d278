//! A project's settings as options.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use r2a_files as files;
use r2a_formats::lines::open_file;
use r2a_formats::read_codebook;
use r2a_shared::api::{AttentionSetting, ProjectState, Settings, SettingsPatch, SignedLinks, TextOrder};
use serde_json::{Map, Value, json};

use super::one_of;

/// An option that is not given keeps its setting, and an empty value clears it.
#[derive(Args)]
pub struct Changes {
    /// The labels of a project with one question
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    labels: Option<Vec<String>>,
    /// The questions and their labels, as JSON, TOML or REFI-QDA (.qdc)
    #[arg(long, value_name = "FILE", conflicts_with = "labels")]
    codebook: Option<PathBuf>,
    /// Whether items are handed out, annotators wait, or annotators are done [default: open]
    #[arg(long, value_parser = one_of(ProjectState::ALL, ProjectState::name))]
    state: Option<ProjectState>,
    /// How many different annotators annotate each item [default: 1]
    #[arg(long, value_name = "N")]
    overlap: Option<u32>,
    /// Give so many per cent of the items, chosen at random, more annotators, to measure agreement [default: 0]
    #[arg(long, value_name = "PERCENT")]
    double_coding: Option<u32>,
    /// How many more [default: 1]
    #[arg(long, value_name = "N")]
    extra_overlap: Option<u32>,
    /// The order in which items are handed out. With `model`, a model chooses three in four, which trains a better classifier and leaves the shares about twice as wide. `import` gives no accuracy or shares [default: random]
    #[arg(long, value_parser = one_of(TextOrder::ALL, TextOrder::name))]
    order: Option<TextOrder>,
    /// What to tell annotators, in Markdown
    #[arg(long, value_name = "TEXT", conflicts_with = "instructions_file")]
    instructions: Option<String>,
    #[arg(long, value_name = "FILE")]
    instructions_file: Option<PathBuf>,
    /// The language of the annotators' page, such as es [default: that of each one's browser]
    #[arg(long, value_name = "TAG")]
    language: Option<String>,
    /// The columns whose cells annotators see above a text, such as its title [default: none]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    context: Option<Vec<String>>,
    /// What annotators must agree to, as plain text
    #[arg(long, value_name = "TEXT", conflicts_with = "consent_file")]
    consent: Option<String>,
    #[arg(long, value_name = "FILE")]
    consent_file: Option<PathBuf>,
    /// When annotators see attention: as they highlight, after they submit, or never; `random` gives half of them live attention and half none, and the report compares them [default: live]
    #[arg(long, value_name = "WHEN", value_parser = one_of(AttentionSetting::ALL, AttentionSetting::name))]
    attention: Option<AttentionSetting>,
    /// Refuse a label with no highlight, unless the codebook says that it needs none
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    require_highlight: Option<bool>,
    /// The most items that an annotator answers, or 0 for no limit. A crowd platform needs it [default: 0]
    #[arg(long, value_name = "N")]
    worker_limit: Option<u32>,
    /// Make one item in N a gold one, while there are any [default: 10]
    #[arg(long, value_name = "N")]
    gold_every: Option<u32>,
    /// How long an item is kept for an annotator who has gone quiet [default: 600]
    #[arg(long, value_name = "N")]
    lease_seconds: Option<u32>,
    /// Set the link's parameters for a crowd platform
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["id_parameter", "session_parameter"])]
    platform: Option<Platform>,
    /// The link's parameter that holds the annotator's id
    #[arg(long, value_name = "NAME")]
    id_parameter: Option<String>,
    /// The link's parameter that tells one person's submissions apart
    #[arg(long, value_name = "NAME")]
    session_parameter: Option<String>,
    /// Let in only links that Prolific has signed for this host, such as r2a.example.org
    #[arg(long, value_name = "HOST")]
    prolific_domain: Option<String>,
    /// The id of the Prolific workspace that those links must come from
    #[arg(long, value_name = "ID", requires = "prolific_domain")]
    prolific_workspace: Option<String>,
    /// Where an annotator goes on finishing. {id} stands for their id
    #[arg(long, value_name = "URL")]
    completion_url: Option<String>,
    /// The code shown on finishing [default: the URL's cc parameter; with no URL, one for each annotator]
    #[arg(long, value_name = "CODE")]
    completion_code: Option<String>,
    /// Where an annotator goes who does not consent
    #[arg(long, value_name = "URL")]
    no_consent_url: Option<String>,
    /// Where an annotator goes for whom there was no work
    #[arg(long, value_name = "URL")]
    no_work_url: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Prolific,
}

impl Changes {
    /// The settings that the options name.
    pub fn into_patch(self) -> Result<SettingsPatch> {
        let read = |path: PathBuf| files::read_text(&path);
        let cleared =
            |given: Option<String>| given.map(|given| json!(Some(given).filter(|given| !given.is_empty())));
        let codebook = self.codebook.map(|path| read_codebook(open_file(&path)?, &path)).transpose()?;
        let mut id_parameter = self.id_parameter;
        let mut session_parameter = self.session_parameter;
        if let Some(Platform::Prolific) = self.platform {
            let mut preset = Settings::default();
            preset.use_prolific();
            (id_parameter, session_parameter) = (preset.id_parameter, preset.session_parameter);
        }
        let signed_links =
            self.prolific_domain.map(|domain| match self.prolific_workspace.unwrap_or_default() {
                _ if domain.is_empty() => Value::Null,
                workspace => json!(SignedLinks { domain, workspace }),
            });
        let completion = |url, code| {
            let given = given([("url", cleared(url)), ("code", cleared(code))]);
            (!given.is_empty()).then_some(Value::Object(given))
        };
        Ok(SettingsPatch(given([
            ("labels", self.labels.map(Value::from)),
            ("codebook", codebook.map(|codebook| json!(codebook))),
            (
                "context",
                self.context.map(|names| names.into_iter().filter(|name| !name.is_empty()).collect()),
            ),
            ("state", self.state.map(|state| json!(state))),
            ("overlap", self.overlap.map(Value::from)),
            ("double_coding", self.double_coding.map(Value::from)),
            ("extra_overlap", self.extra_overlap.map(Value::from)),
            ("order", self.order.map(|order| json!(order))),
            (
                "instructions",
                self.instructions_file.map(read).transpose()?.or(self.instructions).map(Value::from),
            ),
            ("language", cleared(self.language)),
            ("consent", self.consent_file.map(read).transpose()?.or(self.consent).map(Value::from)),
            ("attention", self.attention.map(|mode| json!(mode))),
            ("require_highlight", self.require_highlight.map(Value::from)),
            ("worker_limit", self.worker_limit.map(|limit| json!((limit > 0).then_some(limit)))),
            ("gold_every", self.gold_every.map(Value::from)),
            ("lease_seconds", self.lease_seconds.map(Value::from)),
            ("id_parameter", cleared(id_parameter)),
            ("session_parameter", cleared(session_parameter)),
            ("signed_links", signed_links),
            ("finished", completion(self.completion_url, self.completion_code)),
            ("no_consent", completion(self.no_consent_url, None)),
            ("no_work", completion(self.no_work_url, None)),
        ])))
    }
}

fn given<const N: usize>(options: [(&str, Option<Value>); N]) -> Map<String, Value> {
    options.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

pub fn warn_of_gaps(settings: &Settings) {
    if settings.is_for_prolific() && settings.finished == Default::default() {
        note!("warning: Prolific will not know that a worker has finished until you set --completion-url");
    }
}
