//! Studies in a database. All the SQL is here, in what SQLite and PostgreSQL have in common where it can be.
//!
//! Every write to a project first takes its [`Lock`], so that two never interleave. Times are
//! passed in, so that tests need not wait for a lease to run out.

mod access;
mod annotators;
mod answers;
mod attribution;
mod backup;
mod batches;
mod chosen;
mod codebook;
mod consent;
mod deletion;
mod disk;
mod engine;
mod erasure;
mod error;
mod export;
mod group_commit;
mod ids;
mod import;
mod insert;
mod jobs;
mod learners;
mod leases;
mod long_write;
mod markdown;
mod offers;
mod opening;
mod order;
mod places;
mod plan;
mod projects;
mod proposals;
mod queue;
mod response;
mod review;
mod right_answers;
mod rules;
mod sample;
mod schema;
mod sessions;
mod source;
mod states;
#[cfg(test)]
mod store_tests;
mod stored;
mod team;
mod texts;
mod uploads;
mod withdrawal;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Instant, SystemTime};

pub use access::Annotator;
pub use chosen::Queued;
use engine::Engine;
pub use error::{ClashingId, EmptyText, Error, NetworkDisk, Result};
pub use export::{Exported, Marked};
pub use ids::{LeaseId, Position, ProjectId};
pub use import::{Added, ImportOptions};
pub use learners::LearnerClaim;
use long_write::FolderLock;
pub use offers::{Handed, Offer};
pub use opening::make_private_folder;
pub use projects::Project;
pub use proposals::{Proposal, ProposalOptions};
pub use queue::{ActiveJob, Claim, Made};
use r2a_files::Draft;
pub use response::{Choice, Response};
pub use review::{Settled, Settlements, Written};
pub use sample::{History, Questions, RankedText};
use sqlx::{Any, AnyConnection, AnyPool, Transaction};
pub use team::Access;
pub use texts::{Searchable, Text};
use tokio::sync::{Mutex, OwnedMutexGuard};
pub use uploads::SheetRows;

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64)
    }

    fn after(self, seconds: u32) -> Self {
        Self(self.0 + 1000 * i64::from(seconds))
    }
}

/// An open database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    engine: Engine,
    readers: AnyPool,
    writers: AnyPool,
    long_writers: AnyPool,
    /// By project. Writers wait here, so that one busy project cannot take up every connection.
    project_locks: Arc<Mutex<HashMap<ProjectId, Weak<Mutex<()>>>>>,
    queues: group_commit::WriteQueues,
    /// Holds the file, if it is a copy that was made to be read.
    _draft: Option<Arc<Draft>>,
}

/// A transaction that has a project to itself.
struct Lock<'a> {
    transaction: Transaction<'a, Any>,
    project: Project,
    engine: Engine,
    _project_lock: Option<OwnedMutexGuard<()>>,
    /// Held if it may become a long write.
    folder_lock: Option<FolderLock>,
    /// In a long write that pauses: since when others have had to wait.
    slice_start: Option<Instant>,
}

impl Store {
    /// The URL of the database in a data directory.
    pub fn url_in(directory: &Path) -> anyhow::Result<String> {
        let directory = directory.canonicalize().unwrap_or(directory.into());
        engine::sqlite_url(&directory.join("r2a.sqlite"))
    }

    /// The file that opening this URL would make.
    pub fn missing_file(url: &str) -> anyhow::Result<Option<PathBuf>> {
        Ok(Engine::at(url)?.file.filter(|file| !file.exists()))
    }

    fn on(engine: Engine, draft: Option<Draft>) -> anyhow::Result<Self> {
        Ok(Self {
            readers: engine.readers()?,
            writers: engine.writers()?,
            long_writers: engine.long_writers()?,
            project_locks: Arc::default(),
            queues: group_commit::WriteQueues::default(),
            _draft: draft.map(Arc::new),
            engine,
        })
    }

    /// Where it is, with no password.
    pub fn name(&self) -> &str {
        &self.engine.name
    }

    pub fn file(&self) -> Option<&Path> {
        self.engine.file.as_deref()
    }

    /// Overwrites what was deleted shortly before a server was killed.
    pub async fn empty_log(&self) {
        self.engine.empty_log().await;
    }

    /// Leaves SQLite as one file, if nothing else has it open.
    pub async fn close(self) {
        self.readers.close().await;
        self.long_writers.close().await;
        self.writers.close().await;
    }

    /// Reads everything as it stood at one moment, when no long write had the project half changed. It gives the project as it was then.
    async fn snapshot(&self, project: &Project) -> Result<(Transaction<'static, Any>, Project)> {
        let since = Instant::now();
        loop {
            let mut transaction = self.readers.begin_with(self.engine.snapshot()).await?;
            let project = projects::with_id(&mut *transaction, project.id).await?;
            if project.unfinished.is_none() {
                return Ok((transaction, project));
            }
            transaction.rollback().await?;
            self.wait_for_long_write(since).await?;
        }
    }

    async fn lock(&self, project: ProjectId) -> Result<Lock<'static>> {
        let project_lock = self.project_lock(project).await.lock_owned().await;
        let since = Instant::now();
        loop {
            let lock = Lock::take(self.writers.begin().await?, project, &self.engine).await?;
            if lock.project.unfinished.is_none() {
                return Ok(Lock { _project_lock: Some(project_lock), ..lock });
            }
            lock.transaction.rollback().await?;
            // It polls with reads, since taking the write lock would hold up other projects.
            while self.project_by_id(project).await?.unfinished.is_some() {
                self.wait_for_long_write(since).await?;
            }
        }
    }

    async fn project_lock(&self, project: ProjectId) -> Arc<Mutex<()>> {
        let mut locks = self.project_locks.lock().await;
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&project).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(project, Arc::downgrade(&lock));
        lock
    }
}

impl<'a> Lock<'a> {
    /// An unfinished write keeps its change, by which its rows are known.
    async fn take(
        mut transaction: Transaction<'a, Any>,
        project: ProjectId,
        engine: &Engine,
    ) -> Result<Self> {
        let row = sqlx::query_as(
            "UPDATE projects SET change = change + CASE WHEN unfinished IS NULL THEN 1 ELSE 0 END WHERE id = $1 RETURNING *",
        );
        let row = row.bind(project).fetch_optional(&mut *transaction).await?;
        Ok(Self {
            transaction,
            project: row.ok_or_else(projects::gone)?,
            engine: engine.clone(),
            _project_lock: None,
            folder_lock: None,
            slice_start: None,
        })
    }

    fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    async fn commit(self) -> Result<()> {
        self.commit_with_project().await.map(drop)
    }

    /// Gives the project as it was when the lock was taken.
    async fn commit_with_project(mut self) -> Result<Project> {
        self.end_long_write().await?;
        self.transaction.commit().await?;
        Ok(self.project)
    }
}

/// Hexadecimal digits from the system's generator.
/// For a token, or an id that must not be guessed.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    hex::encode(bytes)
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
