//! A project's settings as options.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use r2a_shared::api::{AttentionMode, ProjectState, Settings};

use super::one_of;
use crate::files;

/// An option that is not given keeps its setting, and an empty value clears it.
#[derive(Args)]
pub struct Changes {
    /// The labels that a worker chooses from
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    labels: Option<Vec<String>>,
    /// Whether items are handed out, workers wait, or workers are done [default: open]
    #[arg(long, value_parser = one_of(ProjectState::ALL, ProjectState::name))]
    state: Option<ProjectState>,
    /// How many different workers annotate each item [default: 1]
    #[arg(long, value_name = "N")]
    overlap: Option<u32>,
    /// What to tell workers, as plain text
    #[arg(long, value_name = "TEXT", conflicts_with = "instructions_file")]
    instructions: Option<String>,
    #[arg(long, value_name = "FILE")]
    instructions_file: Option<PathBuf>,
    /// What workers must agree to, as plain text
    #[arg(long, value_name = "TEXT", conflicts_with = "consent_file")]
    consent: Option<String>,
    #[arg(long, value_name = "FILE")]
    consent_file: Option<PathBuf>,
    /// When workers see attention: as they highlight, after they submit, or never [default: live]
    #[arg(long, value_name = "WHEN", value_parser = one_of(AttentionMode::ALL, AttentionMode::name))]
    attention: Option<AttentionMode>,
    /// Refuse an answer that highlights nothing
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    require_highlight: Option<bool>,
    /// The most items that a worker answers, or 0 for no limit [default: 0]
    #[arg(long, value_name = "N")]
    worker_limit: Option<u32>,
    /// Make one item in N a gold one, while there are any [default: 10]
    #[arg(long, value_name = "N")]
    gold_every: Option<u32>,
    /// How long an item is kept for a worker who has gone quiet [default: 600]
    #[arg(long, value_name = "N")]
    lease_seconds: Option<u32>,
    /// Set the link's parameters for a crowd platform
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["id_parameter", "session_parameter"])]
    platform: Option<Platform>,
    /// The link's parameter that holds the worker's id
    #[arg(long, value_name = "NAME")]
    id_parameter: Option<String>,
    /// The link's parameter that tells one person's submissions apart
    #[arg(long, value_name = "NAME")]
    session_parameter: Option<String>,
    /// Where a worker goes on finishing. {id} stands for their id
    #[arg(long, value_name = "URL")]
    completion_url: Option<String>,
    /// The code shown on finishing [default: the URL's cc parameter; with no URL, one for each worker]
    #[arg(long, value_name = "CODE")]
    completion_code: Option<String>,
    /// Where a worker goes who does not consent
    #[arg(long, value_name = "URL")]
    no_consent_url: Option<String>,
    /// Where a worker goes for whom there was no work
    #[arg(long, value_name = "URL")]
    no_work_url: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Prolific,
}

impl Changes {
    pub fn apply(self, mut settings: Settings) -> Result<Settings> {
        fn set<T>(setting: &mut T, given: Option<T>) {
            if let Some(given) = given {
                *setting = given;
            }
        }
        let read = |path: PathBuf| files::read_text(&path);
        set(&mut settings.labels, self.labels);
        set(&mut settings.state, self.state);
        set(&mut settings.overlap, self.overlap);
        set(&mut settings.instructions, self.instructions_file.map(read).transpose()?.or(self.instructions));
        set(&mut settings.consent, self.consent_file.map(read).transpose()?.or(self.consent));
        set(&mut settings.attention, self.attention);
        set(&mut settings.require_highlight, self.require_highlight);
        set(&mut settings.worker_limit, self.worker_limit.map(|limit| (limit > 0).then_some(limit)));
        set(&mut settings.gold_every, self.gold_every);
        set(&mut settings.lease_seconds, self.lease_seconds);
        if let Some(Platform::Prolific) = self.platform {
            settings.use_prolific();
        }
        for (setting, given) in [
            (&mut settings.id_parameter, self.id_parameter),
            (&mut settings.session_parameter, self.session_parameter),
            (&mut settings.finished.url, self.completion_url),
            (&mut settings.finished.code, self.completion_code),
            (&mut settings.no_consent.url, self.no_consent_url),
            (&mut settings.no_work.url, self.no_work_url),
        ] {
            set(setting, given.map(|given| Some(given).filter(|given| !given.is_empty())));
        }
        if settings.is_for_prolific() && settings.finished == Default::default() {
            eprintln!(
                "warning: Prolific will not know that a worker has finished until you set --completion-url"
            );
        }
        Ok(settings)
    }
}
