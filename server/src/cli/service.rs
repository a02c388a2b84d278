//! What `serve` and `worker` have in common: a log, a runner of jobs, and an orderly end.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use burn::tensor::Device;
use clap::{Args, ValueEnum};
use r2a_learn::device::DeviceChoice;
use r2a_learn::restaurants;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::storage::Storage;
use crate::http::web_app::{ModelFiles, WebApp};
use crate::jobs::Runner;
use crate::models::Models;

/// Under the 30 s after which Kubernetes kills a process.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Service {
    /// A bundle from `r2a train` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// Where training jobs compute
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto)]
    device: DeviceChoice,
    /// A mirror of the restaurant corpus, for jobs that train a bundle
    #[arg(long, value_name = "URL", default_value = restaurants::URL, hide_default_value = true)]
    corpus_url: String,
    /// The models for jobs that train with auto, and for choosing texts, as in `r2a fit`
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    pretrained: Vec<String>,
    /// The form of the log's lines, which go to standard error
    #[arg(long, value_enum, default_value_t = LogFormat::Text)]
    log_format: LogFormat,
    #[command(flatten)]
    storage: Storage,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Service {
    /// The runner has not started yet.
    pub async fn open(self, level: Level) -> Result<(Runner, ModelFiles)> {
        self.log_format.install(level);
        // Opened here so that a bad bundle stops the server, and not every visitor's page.
        let (bundle, bytes) = r2a_learn::model_file::open_bundle(self.model.as_deref(), &Device::flex())?;
        let model_files = WebApp::model_files(&bundle)?;
        let (store, notes) = self.storage.open_with_notes().await?;
        notes.iter().for_each(|note| tracing::warn!("{note}"));
        // A job runs in a folder of its own.
        let whole =
            |model: String| std::fs::canonicalize(&model).map_or(model, |path| path.to_string_lossy().into());
        let runner = Runner {
            models: Arc::new(Models::new(store.clone(), bundle, bytes)),
            device: self.device,
            corpus_url: self.corpus_url,
            pretrained: self.pretrained.into_iter().map(whole).collect(),
            folders: self.storage.job_folders(&store)?,
            vectors: self.storage.vector_folders(&store)?,
            stopping: stop_on_signal()?,
            store,
        };
        Ok((runner, model_files))
    }
}

impl LogFormat {
    fn install(self, level: Level) {
        let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
        let log = match self {
            Self::Text => log.with_ansi(std::io::stderr().is_terminal()).boxed(),
            Self::Json => log.json().flatten_event(true).boxed(),
        };
        // Not on the layer, whose filter drops the event after each of sqlx's checks whether to log.
        tracing_subscriber::registry().with(log).with(Targets::new().with_target("r2a", level)).init();
    }
}

/// The first signal cancels the token. A second one, or the end of the grace, ends the process,
/// which loses nothing that has been acknowledged.
fn stop_on_signal() -> Result<CancellationToken> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let stopping = CancellationToken::new();
    let token = stopping.clone();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        tracing::info!("stopping");
        token.cancel();
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, () = tokio::time::sleep(GRACE) => {} }
        tracing::warn!("stopped with work in hand");
        std::process::exit(1);
    });
    Ok(stopping)
}
