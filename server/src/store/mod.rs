//! Studies in a database. All the SQL is here, in what SQLite and PostgreSQL have in common.
//!
//! Every write to a project first takes its [`Lock`], so that two never interleave. Times are
//! passed in, so that tests need not wait for a lease to run out.

mod access;
mod answers;
mod erasure;
mod error;
mod export;
mod import;
mod jobs;
mod leases;
mod plan;
mod projects;
mod review;
mod rules;
mod staging;
#[cfg(test)]
mod tests;
mod workers;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Any, AnyConnection, AnyPool, ConnectOptions, Connection, Executor, Transaction};

pub use access::Worker;
pub use error::{Error, Result};
pub use export::{Exported, Marked};
pub use import::Importing;
pub use jobs::Claim;
pub use leases::{Handed, Offer};
pub use projects::Project;
pub use review::Written;

/// How long a write waits for another, such as the last step of an import.
const PATIENCE: Duration = Duration::from_secs(120);
const READERS: u32 = 8;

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

#[derive(Clone)]
pub struct Store {
    url: String,
    file: PathBuf,
    readers: AnyPool,
    /// One connection, so that writers queue here in order, and do not poll for SQLite's lock.
    writer: AnyPool,
}

/// A transaction that has a project to itself.
struct Lock<'a> {
    transaction: Transaction<'a, Any>,
    project: Project,
}

impl Store {
    /// The URL of the database in a data directory, which is made if need be.
    pub fn url_in(directory: &Path) -> anyhow::Result<String> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        let file = directory.canonicalize()?.join("r2a.sqlite");
        let url = url::Url::from_file_path(&file).ok().context("the data directory has no URL")?;
        Ok(format!("sqlite://{}", url.path()))
    }

    /// Opens a database, making it or bringing it up to date as needed.
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        // Another kind of URL may hold a password, so it is not repeated.
        ensure!(url.starts_with("sqlite:"), "the database must be an SQLite file, given as sqlite://PATH");
        let file = url.parse::<SqliteConnectOptions>()?.get_filename().to_owned();
        ensure!(
            !url.contains(":memory:") && !url.contains("mode="),
            "give the database as sqlite://PATH alone"
        );
        sqlx::any::install_default_drivers();
        let url = format!("{url}{}mode=rwc", if url.contains('?') { '&' } else { '?' });
        migrate(&url).await.with_context(|| format!("cannot use the database {}", file.display()))?;
        let pool = |size| {
            let options = AnyPoolOptions::new().max_connections(size).acquire_timeout(PATIENCE);
            let options = options
                .test_before_acquire(false)
                .after_connect(|connection, _| Box::pin(prepare(connection)));
            options.connect_lazy(&url)
        };
        Ok(Self { readers: pool(READERS)?, writer: pool(1)?, url, file })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Leaves the database as one file, if nothing else has it open.
    pub async fn close(self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// So that what has been deleted is not left in SQLite's log.
    async fn empty_log(&self) -> Result<()> {
        // Not by the writer, which would keep every answer waiting on the slowest reader.
        let mut connection = connect(&self.url).await?;
        connection.execute("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE)").await?;
        Ok(connection.close().await?)
    }

    async fn lock(&self, project: i64) -> Result<Lock<'static>> {
        Lock::take(self.writer.begin().await?, project).await
    }
}

impl<'a> Lock<'a> {
    async fn take(mut transaction: Transaction<'a, Any>, project: i64) -> Result<Self> {
        let row = sqlx::query_as("UPDATE projects SET change = change + 1 WHERE id = $1 RETURNING *")
            .bind(project)
            .fetch_optional(&mut *transaction)
            .await?;
        let project = row.ok_or_else(|| Error::NotFound("the project is gone".into()))?;
        Ok(Self { transaction, project })
    }

    fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    async fn commit(self) -> Result<()> {
        self.commit_with_project().await.map(drop)
    }

    /// Gives the project as it was when the lock was taken.
    async fn commit_with_project(self) -> Result<Project> {
        self.transaction.commit().await?;
        Ok(self.project)
    }
}

async fn connect(url: &str) -> sqlx::Result<AnyConnection> {
    let mut connection = url.parse::<sqlx::any::AnyConnectOptions>()?.connect().await?;
    prepare(&mut connection).await?;
    Ok(connection)
}

/// With `synchronous = FULL`, a commit is on the disk before it returns. With `secure_delete`,
/// what is deleted is overwritten.
async fn prepare(connection: &mut AnyConnection) -> sqlx::Result<()> {
    let pragmas = format!(
        "PRAGMA busy_timeout = {}; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 67108864",
        PATIENCE.as_millis()
    );
    connection.execute(sqlx::AssertSqlSafe(pragmas)).await.map(drop)
}

async fn migrate(url: &str) -> anyhow::Result<()> {
    let mut connection = connect(url).await?;
    connection.execute("PRAGMA journal_mode = WAL").await?;
    // Two commands may meet on a new database.
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    match sqlx::migrate!().run(&mut *transaction).await {
        Err(MigrateError::VersionMissing(version)) => bail!("it is at version {version}, from a newer r2a"),
        outcome => outcome?,
    }
    transaction.commit().await?;
    Ok(connection.close().await?)
}

/// Hexadecimal digits from the system's generator.
fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    hex::encode(bytes)
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
