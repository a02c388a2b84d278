//! Fetches files from the Hugging Face hub, into the cache that its other clients share.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError, HFRepositorySync, HFResult, RepoTypeModel};

use crate::learn::progress::Progress;

const MEGABYTE: u64 = 1_000_000;
const SILENT_SECONDS: u64 = 30;

pub struct Repository(HFRepositorySync<RepoTypeModel>);

enum Event {
    Size(u64),
    Reached(u64),
    Ended(HFResult<PathBuf>),
}

impl Repository {
    pub fn new(name: &str) -> Result<Self> {
        let (owner, model) = hf_hub::split_id(name);
        Ok(Self(HFClient::builder().retry_max_attempts(2).build_sync()?.model(owner, model)))
    }

    pub fn cached(&self, revision: &str, file: &str) -> Option<PathBuf> {
        self.0.download_file().filename(file).revision(revision).local_files_only(true).send().ok()
    }

    /// `None` if the model has no such file.
    pub fn download(&self, revision: &str, file: &str, progress: &dyn Progress) -> Result<Option<PathBuf>> {
        let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        ensure!(
            !["1", "true", "on", "yes"].contains(&offline.as_str()),
            "it has not been downloaded, and HF_HUB_OFFLINE is set"
        );
        let (sender, events) = mpsc::channel();
        let (repository, revision, name) = (self.0.clone(), revision.to_owned(), file.to_owned());
        // The client has no time limit, so it works on a thread that can be left behind.
        thread::spawn(move || {
            let request = repository.download_file().filename(name).revision(revision);
            let _ = sender.send(Event::Ended(request.progress(Relay(sender.clone())).send()));
        });
        let seconds = env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
        let (name, seconds) = (self.0.repo_path(), seconds.unwrap_or(SILENT_SECONDS));
        loop {
            let event = events.recv_timeout(Duration::from_secs(seconds)).ok();
            match event.with_context(|| format!("the hub did not answer for {seconds} s"))? {
                Event::Size(bytes) if bytes >= MEGABYTE => {
                    let (stage, size) = (format!("Downloading {file} of {name}"), bytes / MEGABYTE);
                    progress
                        .note(&format!("{stage}, {size} MB, to {}", hf_hub::resolve_cache_dir().display()));
                    progress.begin(&stage, Some(size as usize));
                }
                Event::Size(_) => {}
                Event::Reached(bytes) => progress.reached((bytes / MEGABYTE) as usize),
                Event::Ended(Ok(path)) => return Ok(Some(path)),
                Event::Ended(Err(HFError::EntryNotFound { .. })) => return Ok(None),
                // The hub answers so for a model that does not exist, too.
                Event::Ended(Err(HFError::AuthRequired { .. } | HFError::Forbidden { .. })) => {
                    bail!("the hub has no such model, or wants HF_TOKEN for it; a name is OWNER/MODEL")
                }
                Event::Ended(Err(HFError::Request { source, .. })) => {
                    bail!("the hub cannot be reached ({})", anyhow::Error::from(source).root_cause())
                }
                Event::Ended(Err(error)) => bail!("{error}"),
            }
        }
    }
}

struct Relay(Sender<Event>);

impl ProgressHandler for Relay {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let _ = self.0.send(match event {
            DownloadEvent::Start { total_bytes, .. } => Event::Size(*total_bytes),
            DownloadEvent::Progress { files } => {
                Event::Reached(files.iter().map(|file| file.bytes_completed).sum())
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => Event::Reached(*bytes_completed),
            DownloadEvent::Complete => return,
        });
    }
}
