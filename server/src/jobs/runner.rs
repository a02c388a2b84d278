//! Takes jobs from the queue, one at a time, and sees each through.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use r2a_shared::api::{JobProgress, JobRequest, JobResult};
use tokio::sync::watch;

use super::{Message, Order, file};
use crate::device::DeviceChoice;
use crate::files;
use crate::models::Models;
use crate::store::{Claim, Store, Time};

const BEAT: Duration = Duration::from_millis(500);

pub struct Runner {
    pub store: Store,
    pub models: Arc<Models>,
    pub device: DeviceChoice,
    pub corpus_url: String,
    pub pretrained: Vec<String>,
}

/// Ends with its owner. If the server is killed outright, the job sees its standard input close.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Runner {
    /// On a thread of its own, since it reads and writes files between its queries.
    pub fn start(self) {
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            runtime.block_on(async {
                loop {
                    if let Err(error) = self.run_next().await {
                        tracing::error!("the queue of jobs failed: {error:#}");
                        tokio::time::sleep(20 * BEAT).await;
                    }
                }
            })
        });
    }

    fn folders(&self) -> PathBuf {
        self.store.file().with_added_extension("jobs")
    }

    async fn run_next(&self) -> Result<()> {
        self.sweep().await?;
        let Some(claim) = self.store.claim_job(Time::now()).await? else {
            tokio::time::sleep(BEAT).await;
            return Ok(());
        };
        let (claim, folder) = (Arc::new(claim), self.folders());
        let (folder, resumes) =
            (folder.join(&claim.job.id), matches!(claim.job.request, JobRequest::Bundle { .. }));
        let progress =
            watch::Sender::new(if resumes { claim.job.progress.clone() } else { JobProgress::default() });
        let pulse = tokio::spawn(pulse(self.store.clone(), claim.clone(), progress.subscribe()));
        let outcome = self.run(&claim, &folder, &progress, || pulse.is_finished()).await;
        let last = progress.borrow().clone();
        // The heartbeat goes on while a large file is stored, and ends when `progress` is dropped.
        self.store.heartbeat(&claim, &last, Time::now()).await?;
        let with_file = |result| {
            Ok((
                result,
                claim.job.request.file_name().map(|_| File::open(folder.join(file::OUT))).transpose()?,
            ))
        };
        Ok(self
            .store
            .end_job(&claim, outcome.and_then(with_file).map_err(|cause| format!("{cause:#}")))
            .await?)
    }

    async fn run(
        &self,
        claim: &Claim,
        folder: &Path,
        progress: &watch::Sender<JobProgress>,
        is_lost: impl Fn() -> bool,
    ) -> Result<JobResult> {
        let request = claim.job.request.clone();
        if !folder.join(file::ORDER).exists() {
            // What is there is part of an earlier attempt's inputs, or nothing.
            let _ = fs::remove_dir_all(folder);
            self.write_inputs(folder, &self.store.project_by_id(claim.project).await?, &request).await?;
        }
        let order = Order {
            request,
            corpus_url: self.corpus_url.clone(),
            pretrained: self.pretrained.clone(),
            progress: progress.borrow().clone(),
        };
        files::write_whole(&folder.join(file::ORDER), &serde_json::to_vec(&order)?)?;

        let mut process = self.spawn(folder).context("the job's process did not start")?;
        let lines = BufReader::new(process.0.stdout.take().expect("it is piped")).lines();
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        while !is_lost() {
            // A driver may print lines of its own.
            match messages.recv_timeout(BEAT).map(|line| serde_json::from_str(&line).ok()) {
                Ok(Some(Message::Progress(latest))) => drop(progress.send_replace(latest)),
                Ok(Some(Message::Done(result))) => return Ok(result),
                Ok(Some(Message::Failed(cause))) => bail!(cause),
                Ok(None) | Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    let (status, log) = (process.0.wait()?, fs::read_to_string(folder.join(file::LOG))?);
                    bail!(
                        "the job's process ended early ({status}), perhaps for lack of memory. {:.1000}",
                        log.trim()
                    );
                }
            }
        }
        bail!("the job was stopped")
    }

    fn spawn(&self, folder: &Path) -> Result<Process> {
        let mut command = Command::new("nice");
        let device = self.device.to_possible_value().expect("no device is hidden");
        command
            .arg(std::env::current_exe()?)
            .args(["job", "--device", device.get_name()])
            .current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.join(file::LOG))?);
        Ok(Process(command.spawn()?))
    }

    /// Removes the folders of jobs that have ended.
    async fn sweep(&self) -> Result<()> {
        let folders = files::entries(&self.folders()).unwrap_or_default();
        let active = if folders.is_empty() { Vec::new() } else { self.store.active_jobs().await? };
        for folder in folders.iter().filter(|folder| !active.iter().any(|id| folder.ends_with(id))) {
            if let Err(error) = fs::remove_dir_all(folder) {
                tracing::warn!("cannot remove {}: {error}", folder.display());
            }
        }
        Ok(())
    }
}

/// Stores the progress as a heartbeat, until the job ends or is no longer this server's.
async fn pulse(store: Store, claim: Arc<Claim>, progress: watch::Receiver<JobProgress>) {
    while progress.has_changed().is_ok() {
        let latest = progress.borrow().clone();
        match store.heartbeat(&claim, &latest, Time::now()).await {
            Ok(false) => return,
            Ok(true) => {}
            Err(error) => tracing::error!("a job's heartbeat failed: {error}"),
        }
        tokio::time::sleep(BEAT).await;
    }
}
