//! A backup is an SQLite file, whichever engine it came from, and can be restored to either.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, Row};
use tempfile::NamedTempFile;

use super::Store;
use super::engine::sqlite_url;
use super::insert::Insert;
use crate::files;

/// Each comes after those that it refers to.
pub(super) const TABLES: [&str; 10] = [
    "projects",
    "items",
    "workers",
    "batches",
    "tokens",
    "leases",
    "annotations",
    "settlements",
    "jobs",
    "job_files",
];

/// How many rows of each table.
pub type Copied = BTreeMap<&'static str, u64>;

impl Store {
    /// Everything as it stood at one moment. Writers do not wait for it.
    pub async fn back_up(&self, file: &Path) -> Result<Copied> {
        ensure!(!file.exists(), "it exists, and a backup never replaces a file");
        let folder = tempfile::Builder::new().prefix(".r2a-").tempdir_in(files::folder_of(file))?;
        // Private, for it names the workers.
        let draft = NamedTempFile::new_in(&folder)?;
        let backup = Self::open(&sqlite_url(draft.path())?).await?;
        let copied = copy(self, &backup).await;
        let engine = backup.engine.clone();
        backup.close().await;
        let copied = copied?;
        // Then it is one file, which opens from a read-only disk too.
        let mut connection = engine.connect().await?;
        connection.execute("PRAGMA journal_mode = DELETE").await?;
        connection.close().await?;
        draft.persist_noclobber(file)?;
        Ok(copied)
    }

    /// Fills an empty store from a backup or another installation's SQLite file, which is only read.
    pub async fn restore(&self, file: &Path) -> Result<Copied> {
        ensure!(file.is_file(), "there is no such file");
        let mut original = SqliteConnectOptions::new().filename(file).read_only(true).connect().await?;
        original
            .execute("SELECT 1 FROM _sqlx_migrations, leases LIMIT 1")
            .await
            .context("it is not r2a's, or it is cut off")?;
        // An older file must be migrated, and that is done to a copy.
        let folder = tempfile::tempdir()?;
        let draft = folder.path().join("r2a.sqlite");
        sqlx::query("VACUUM INTO $1").bind(draft.to_string_lossy()).execute(&mut original).await?;
        original.close().await?;
        let backup = Self::open(&sqlite_url(&draft)?).await?;
        let copied = copy(&backup, self).await;
        backup.close().await;
        copied
    }
}

/// All or nothing. One of the two is SQLite, which tells the columns' types.
async fn copy(from: &Store, to: &Store) -> Result<Copied> {
    let (mut source, mut target) = (from.snapshot().await?, to.writers.begin().await?);
    // A server that has started on the empty database has made an owner's token.
    target.execute("DELETE FROM tokens WHERE project IS NULL").await?;
    let project = target.fetch_optional("SELECT id FROM projects LIMIT 1").await?;
    ensure!(project.is_none(), "the database {} has projects already; give an empty one", to.name());
    let mut copied = Copied::new();
    for table in TABLES {
        let types = sqlx::query_scalar("SELECT type FROM pragma_table_info($1) ORDER BY cid").bind(table);
        let types: Vec<String> = types.fetch_all(&mut **from.engine.either(&mut source, &mut target)).await?;
        let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *source);
        let (mut insert, count) = (Insert::new(table), copied.entry(table).or_default());
        while let Some(row) = rows.try_next().await? {
            for (column, kind) in types.iter().enumerate() {
                match &kind[..] {
                    "BIGINT" => insert.add(row.try_get::<Option<i64>, _>(column)?),
                    "BYTEA" => insert.add(row.try_get::<Option<Vec<u8>>, _>(column)?),
                    _ => insert.add(row.try_get::<Option<String>, _>(column)?),
                };
            }
            insert.end_row(&mut target).await?;
            *count += 1;
        }
        insert.flush(&mut target).await?;
        to.analyze(&mut target, table).await?;
    }
    target.commit().await?;
    Ok(copied)
}
