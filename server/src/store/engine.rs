//! Connecting to SQLite or PostgreSQL, and telling them apart.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::MigrateError;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor};
use tokio::time::{Duration, timeout};

/// How long a write waits for another, such as the last step of an import.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);
/// How long a database that is away is waited for, at the start and by a read.
const CONNECTING: Duration = Duration::from_secs(15);
/// A connection unused for longer may have outlived its database, and is tried before it is trusted.
const FRESH: Duration = Duration::from_secs(1);
/// sqlx passes over any other in silence, and a mistyped `sslmode` would mean no TLS.
const POSTGRES_PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];
const READERS: u32 = 8;
const POSTGRES_WRITERS: u32 = 4;

#[derive(Clone)]
pub(super) struct Engine {
    /// It may hold a password, so no message repeats it.
    pub url: String,
    /// The file's path, or the host and the database's name.
    pub name: String,
    /// PostgreSQL has none.
    pub file: Option<PathBuf>,
}

impl Engine {
    pub fn at(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        match url.split_once(':') {
            Some(("sqlite", _)) => {
                let file = url.parse::<SqliteConnectOptions>()?.get_filename().to_owned();
                ensure!(
                    !url.contains(":memory:") && !url.contains("mode="),
                    "give the database as sqlite://PATH alone"
                );
                let url = format!("{url}{}mode=rwc", if url.contains('?') { '&' } else { '?' });
                Ok(Self { url, name: file.display().to_string(), file: Some(file) })
            }
            Some(("postgres" | "postgresql", _)) => {
                let options: PgConnectOptions = url.parse().context("the database's URL is not valid")?;
                // Part of such a password would be taken for the name, and printed.
                let parts = url::Url::parse(url)?;
                let mut keys = parts.query_pairs().map(|(key, _)| key);
                ensure!(
                    !parts.path().contains('@')
                        && parts.fragment().is_none()
                        && !keys.any(|key| key.contains('@')),
                    "the database's URL is not valid; a password with /, ? or # needs percent-encoding, or PGPASSWORD"
                );
                // The name is not repeated, for it may be the end of a password with an & in it.
                ensure!(
                    parts.query_pairs().all(|(key, _)| POSTGRES_PARAMETERS.contains(&&key[..])),
                    "the database's URL has an unknown parameter; it can have {}",
                    POSTGRES_PARAMETERS.join(", ")
                );
                let database = options.get_database().unwrap_or(options.get_username());
                let name = format!("{}:{}/{database}", options.get_host(), options.get_port());
                Ok(Self { url: url.into(), name, file: None })
            }
            _ => bail!("give the database as sqlite://PATH or postgres://USER@HOST/NAME"),
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.file.is_none()
    }

    /// One of two ways to say a thing.
    pub fn either<T>(&self, sqlite: T, postgres: T) -> T {
        if self.is_postgres() { postgres } else { sqlite }
    }

    /// A commit is on the disk before it returns, whatever the server's default. SQLite overwrites what is deleted.
    fn settings(&self) -> String {
        let patience = PATIENCE.as_millis();
        self.either(
            format!(
                "PRAGMA busy_timeout = {patience}; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
                 PRAGMA journal_size_limit = 67108864"
            ),
            format!(
                "SET lock_timeout = {patience}; SET default_transaction_isolation = 'read committed'; SET jit = off;
                 SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
            ),
        )
    }

    pub async fn connect(&self) -> sqlx::Result<AnyConnection> {
        let mut connection = self.url.parse::<AnyConnectOptions>()?.connect().await?;
        connection.execute(AssertSqlSafe(self.settings())).await?;
        Ok(connection)
    }

    pub fn readers(&self) -> sqlx::Result<AnyPool> {
        self.pool(READERS, self.either(PATIENCE, CONNECTING), self.settings())
    }

    /// SQLite's writers share one connection, so that they queue in order, and do not poll for its lock.
    pub fn writers(&self) -> sqlx::Result<AnyPool> {
        // They find rows by key, or in an index's order. Left to its statistics, which know nothing of a young
        // project, PostgreSQL would read the whole of it for each request.
        let plans = self.either(
            "",
            "; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_sort = off",
        );
        let settings = format!("{}; {}{plans}", self.settings(), self.before_locking());
        self.pool(self.either(1, POSTGRES_WRITERS), PATIENCE, settings)
    }

    /// PostgreSQL then takes the connection's locks back if its process hangs.
    pub fn before_locking(&self) -> &'static str {
        self.either("SELECT 1", "SET idle_in_transaction_session_timeout = '30s'")
    }

    fn pool(&self, size: u32, wait: Duration, settings: String) -> sqlx::Result<AnyPool> {
        let options = AnyPoolOptions::new().max_connections(size).acquire_timeout(wait);
        let options = options.test_before_acquire(false).before_acquire(|connection, since| {
            Box::pin(async move { Ok(since.idle_for < FRESH || connection.ping().await.is_ok()) })
        });
        let options = options.after_connect(move |connection, _| {
            let settings = AssertSqlSafe(settings.clone());
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        });
        options.connect_lazy(&self.url)
    }

    /// Makes the tables, or brings them up to date.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = match self.file {
            Some(_) => self.connect().await?,
            None => timeout(CONNECTING, self.connect()).await.context("it does not answer")??,
        };
        // Two commands may meet on a new database. On PostgreSQL, sqlx takes a lock of its own.
        let outcome = if self.is_postgres() {
            let encoding: String =
                sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut connection).await?;
            ensure!(encoding == "UTF8", "its encoding is {encoding}, and must be UTF8");
            sqlx::migrate!().run(&mut connection).await
        } else {
            connection.execute("PRAGMA journal_mode = WAL").await?;
            let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
            let outcome = sqlx::migrate!().run(&mut *transaction).await;
            if outcome.is_ok() {
                transaction.commit().await?;
            }
            outcome
        };
        match outcome {
            Err(MigrateError::VersionMissing(version)) => {
                bail!("it is at version {version}, from a newer r2a")
            }
            outcome => outcome?,
        }
        Ok(connection.close().await?)
    }

    /// So that what has been deleted is not left in SQLite's log.
    pub async fn empty_log(&self) -> sqlx::Result<()> {
        if self.is_postgres() {
            return Ok(());
        }
        // Not by the writer, which would keep every answer waiting on the slowest reader.
        let mut connection = self.connect().await?;
        connection.execute("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE)").await?;
        connection.close().await
    }
}

pub(super) fn sqlite_url(file: &Path) -> Result<String> {
    let url = url::Url::from_file_path(std::path::absolute(file)?).ok().context("the path has no URL")?;
    Ok(format!("sqlite://{}", url.path()))
}
