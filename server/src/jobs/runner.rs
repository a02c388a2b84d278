//! Takes jobs from the queue, one at a time, and supervises each.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use r2a_files as files;
use r2a_learn::device::DeviceChoice;
use r2a_shared::api::{JobProgress, JobResult};
use r2a_store::{self as store, Claim, Made, Store, Time};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Message, Order, VectorFolders, file, kinds};
use crate::child::Child;
use crate::learner::Supervisor;
use crate::models::Models;

const BEAT: Duration = Duration::from_millis(500);
const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// A job that keeps killing its runner would hold up the queue.
const MAX_ATTEMPTS: i64 = 20;

#[derive(Debug, thiserror::Error)]
#[error("the job's process ended early ({status}), perhaps for lack of memory. {log:.1000}")]
struct EndedEarly {
    status: std::process::ExitStatus,
    log: String,
}

pub struct Runner {
    pub store: Store,
    pub models: Arc<Models>,
    pub device: DeviceChoice,
    pub corpus_url: String,
    pub pretrained: Vec<String>,
    /// Where each job gets a folder.
    pub folders: PathBuf,
    pub vectors: VectorFolders,
    pub stopping: CancellationToken,
}

impl Runner {
    /// On a thread of its own, since it reads and writes files between its queries. The projects' models run beside it.
    pub fn start(self) -> JoinHandle<()> {
        let runtime = tokio::runtime::Handle::current();
        let learners = Supervisor {
            store: self.store.clone(),
            pretrained: self.pretrained.clone(),
            vectors: self.vectors.clone(),
            stopping: self.stopping.clone(),
        }
        .start();
        tokio::task::spawn_blocking(move || {
            while let Err(error) = runtime.block_on(self.run_until_stopped()) {
                tracing::error!("the queue of jobs failed: {error:#}");
                if runtime.block_on(self.stops_within(10 * BEAT)) {
                    break;
                }
            }
            let _ = runtime.block_on(learners);
        })
    }

    async fn stops_within(&self, time: Duration) -> bool {
        timeout(time, self.stopping.cancelled()).await.is_ok()
    }

    async fn run_until_stopped(&self) -> Result<()> {
        self.vectors.mark_all_unchecked();
        let mut listener = self.store.listener().await?;
        while !self.stopping.is_cancelled() {
            self.sweep().await?;
            self.vectors.sweep(&self.store).await?;
            match self.store.claim_job(Time::now()).await? {
                Some(claim) => self.supervise(Arc::new(claim)).await?,
                None => self.stopping.run_until_cancelled(listener.wait()).await.unwrap_or(Ok(()))?,
            }
        }
        Ok(())
    }

    async fn supervise(&self, claim: Arc<Claim>) -> Result<()> {
        let job = &claim.job.id[..];
        let folder = self.folder(&claim.job.id, claim.restarts).join("files");
        tracing::info!(job, kind = claim.job.request.kind().name(), "took a job");
        // A checkpoint is on the machine that made it.
        let resumes = kinds::of(claim.job.request.clone()).resumes() && folder.join(file::ORDER).exists();
        let progress =
            watch::Sender::new(if resumes { claim.job.progress.clone() } else { JobProgress::default() });
        let heartbeats =
            tokio::spawn(send_heartbeats(self.store.clone(), claim.clone(), progress.subscribe()));
        let is_lost = || heartbeats.is_finished() || self.stopping.is_cancelled();
        let folder_lock = lock_folder(files::folder_of(&folder), is_lost).await;
        let outcome = match &folder_lock {
            Ok(_) => self.run(&claim, &folder, &progress, is_lost).await,
            Err(cause) => Err(anyhow!("{cause:#}")),
        };
        self.vectors.mark_unchecked(claim.project);
        let outcome = match outcome {
            // It is no fault of the job's, which falls silent and is taken up again.
            Err(cause) if matches!(cause.downcast_ref(), Some(store::Error::Database(_))) => {
                return Err(cause);
            }
            outcome => outcome,
        };
        let last = progress.borrow().clone();
        // The heartbeat goes on while a large file is stored, and ends when `progress` is dropped.
        beat(&self.store, &claim, &last).await;
        // The signal that stops this process may have reached the job's first.
        if outcome.is_err() && self.stops_within(BEAT).await {
            tracing::info!(job, "gave the job back");
            return Ok(self.store.release_job(&claim).await?);
        }
        let outcome =
            outcome.and_then(|result| made(&claim, result, &folder)).map_err(|cause| format!("{cause:#}"));
        tracing::info!(job, is_done = outcome.is_ok(), "a job ended");
        Ok(self.store.end_job(&claim, outcome).await?)
    }

    async fn run(
        &self,
        claim: &Claim,
        folder: &Path,
        progress: &watch::Sender<JobProgress>,
        is_lost: impl Fn() -> bool,
    ) -> Result<JobResult> {
        ensure!(
            claim.attempt <= MAX_ATTEMPTS,
            "it was cut off {MAX_ATTEMPTS} times, perhaps for lack of memory or disk"
        );
        if !folder.join(file::ORDER).exists() {
            // What is there is part of an earlier attempt's inputs, or nothing.
            let _ = fs::remove_dir_all(folder);
            fs::create_dir_all(folder)?;
            let project = self.store.project_by_id(claim.project).await?;
            for input in kinds::of(claim.job.request.clone()).inputs() {
                input.write(folder, &project, &self.store, &self.models).await?;
            }
        }
        let outcome = self.perform(claim, folder, self.device, progress, &is_lost).await;
        // A driver's fault can end the whole process.
        let was_on_gpu = self.device != DeviceChoice::Cpu && !progress.borrow().device.starts_with("CPU");
        if !(was_on_gpu && outcome.as_ref().is_err_and(|cause| cause.is::<EndedEarly>())) || is_lost() {
            return outcome;
        }
        let note = "warning: going on with the CPU, since the job ended early on the GPU";
        progress.send_modify(|progress| progress.notes.push(note.into()));
        self.perform(claim, folder, DeviceChoice::Cpu, progress, &is_lost).await
    }

    /// Starts the job's process, and follows it to its end.
    async fn perform(
        &self,
        claim: &Claim,
        folder: &Path,
        device: DeviceChoice,
        progress: &watch::Sender<JobProgress>,
        is_lost: impl Fn() -> bool,
    ) -> Result<JobResult> {
        let order = Order {
            request: claim.job.request.clone(),
            corpus_url: self.corpus_url.clone(),
            pretrained: self.pretrained.clone(),
            vectors: self.vectors.prepare(claim.project).ok(),
            progress: progress.borrow().clone(),
        };
        files::write_whole(&folder.join(file::ORDER), &serde_json::to_vec(&order)?)?;

        let log = File::create(folder.join(file::LOG))?;
        let process = Child::spawn(|command| {
            command.args(["job", "--device", &device.to_string()]).current_dir(folder).stderr(log)
        });
        let mut process = process.context("the job's process did not start")?;
        let messages = process.lines();
        let mut swept = Instant::now();
        while !is_lost() {
            // A deletion should not wait for a job of hours. A failure shows at the next sweep between jobs.
            if swept.elapsed() > SWEEP_EVERY {
                let _ = self.vectors.sweep(&self.store).await;
                swept = Instant::now();
            }
            // A driver may print lines of its own.
            match messages.recv_timeout(BEAT).map(|line| serde_json::from_slice(&line).ok()) {
                Ok(Some(Message::Progress(latest))) => drop(progress.send_replace(latest)),
                Ok(Some(Message::Done(result))) => return Ok(result),
                Ok(Some(Message::Failed(cause))) => bail!(cause),
                Ok(None) | Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    let status = process.wait()?;
                    let log = String::from_utf8_lossy(&fs::read(folder.join(file::LOG))?).trim().into();
                    bail!(EndedEarly { status, log })
                }
            }
        }
        bail!("the job was stopped")
    }

    /// A job that a ruling has restarted gets a new one, so that it never sees its stale inputs.
    fn folder(&self, job: &str, restarts: i64) -> PathBuf {
        self.folders.join(if restarts == 0 { job.to_owned() } else { format!("{job}-{restarts}") })
    }

    /// Removes the folders of jobs that have ended or been restarted.
    async fn sweep(&self) -> Result<()> {
        let folders = files::entries(&self.folders).unwrap_or_default();
        let active = if folders.is_empty() { Vec::new() } else { self.store.active_jobs().await? };
        for folder in folders
            .iter()
            .filter(|folder| !active.iter().any(|job| **folder == self.folder(&job.id, job.restarts)))
        {
            if let Err(error) = fs::remove_dir_all(folder) {
                tracing::warn!("cannot remove {}: {error}", folder.display());
            }
        }
        Ok(())
    }
}

/// A job's result, with the files that it has left in its folder.
fn made(claim: &Claim, result: JobResult, folder: &Path) -> Result<Made> {
    let left = |name| Some(folder.join(name)).filter(|path| path.exists());
    let ids = |path: PathBuf| anyhow::Ok(serde_json::from_slice(&files::read(&path)?)?);
    Ok(Made {
        result,
        file: claim.job.request.file_name().map(|_| File::open(folder.join(file::OUT))).transpose()?,
        cross_fit: left(file::CROSS_FIT).map(File::open).transpose()?,
        unsure: left(file::UNSURE).map(ids).transpose()?,
    })
}

/// Holds a job's folder until the file is dropped. A runner on this machine that has lost the job may still be in it.
async fn lock_folder(folder: &Path, is_lost: impl Fn() -> bool) -> Result<File> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
    let file = file.with_context(|| format!("cannot write to {}", folder.display()))?;
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        ensure!(!is_lost(), "the job was stopped");
        tokio::time::sleep(BEAT).await;
    }
    Ok(file)
}

/// Stores the progress as a heartbeat, until the job ends or is no longer this runner's.
async fn send_heartbeats(store: Store, claim: Arc<Claim>, progress: watch::Receiver<JobProgress>) {
    while progress.has_changed().is_ok() {
        let latest = progress.borrow().clone();
        if !beat(&store, &claim, &latest).await {
            return;
        }
        tokio::time::sleep(BEAT).await;
    }
}

/// Whether the job may still be this runner's.
async fn beat(store: &Store, claim: &Claim, progress: &JobProgress) -> bool {
    let is_mine = store.heartbeat(claim, progress, Time::now()).await;
    is_mine.inspect_err(|error| tracing::error!("a job's heartbeat failed: {error}")).unwrap_or(true)
}
