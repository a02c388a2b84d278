//! A backup is an SQLite file, whichever engine it came from, and can be restored to either.
//!
//! It cannot know which tokens are revoked after it is made. So it is marked as a backup, and loses the
//! owner's token and the invites when it comes into use.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use r2a_files::{Draft, folder_of, with_suffix};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempPath;

use super::Store;
use super::engine::Engine;
use super::opening::{check_local, migrate_copy};
use super::schema::{self, TABLES};
use super::source::{Source, copy_rows};

/// How many rows of each table.
pub type Copied = BTreeMap<&'static str, i64>;

/// What a restore brought back.
pub struct Restored {
    pub copied: Copied,
    /// What the owner should know.
    pub notes: Vec<String>,
}

pub(super) const TOKENS_REVOKED: &str = "A backup cannot tell which tokens were revoked after it was made, so its owner's token, its teams' tokens and its invites \
     no longer work. `r2a owner-token`, `r2a project team` and `r2a project invite` make new ones. Workers who had started carry on.";

const TOKENS_KEPT: &str = "The file's owner's token, teams' tokens and invites work as they did when it was written. \
     If any has been revoked since, revoke it again.";

impl Store {
    /// Copies the database at `url` as it stands, in its own version. Writers do not wait for it.
    pub async fn back_up(url: &str, file: &Path) -> Result<Copied> {
        write_backup(&Source::open(Engine::at(url)?, folder_of(file)).await?, file).await
    }

    /// Fills the database at `url`, which has no projects, from a backup or an installation's SQLite file.
    pub async fn restore(file: &Path, url: &str, keep_tokens: bool, data_folder: &Path) -> Result<Restored> {
        let target = Engine::at(url)?;
        check_local(&target)?;
        let scratch = target.file.as_deref().map_or_else(std::env::temp_dir, |file| folder_of(file).into());
        let source = Source::open(Engine::of_file(file)?, &scratch).await?;
        ensure!(source.version > 0, "it is not r2a's, but an empty database");
        let draft = Draft::new_in(&scratch)?;
        let copy = migrate_copy(&source, &draft).await?;
        let mut connection = copy.connect().await?;
        let mut notes = Vec::new();
        if is_backup(&mut connection).await? {
            bring_into_use(&mut connection, keep_tokens).await?;
            notes.extend((!keep_tokens).then(|| TOKENS_REVOKED.into()));
        } else if !keep_tokens {
            notes.push(TOKENS_KEPT.into());
        }
        let copied = count_rows(&copy, &mut connection).await?;
        connection.close().await?;
        match (&target.file, &copy.file) {
            (Some(new), Some(copy)) if !new.exists() => {
                // SQLite would take it for the new file's own.
                let log = with_suffix(new, "-wal");
                ensure!(!log.exists(), "{} is left from another database; move it away", log.display());
                persist(copy, new)?;
            }
            _ => {
                let (store, opening_notes) = Self::open(url, data_folder).await?;
                store.close().await;
                notes.extend(opening_notes);
                copy_rows(&copy, &target).await?;
            }
        }
        Ok(Restored { copied, notes })
    }
}

pub(super) async fn write_backup(source: &Source, file: &Path) -> Result<Copied> {
    ensure!(!file.exists(), "it exists, and a backup never replaces a file");
    ensure!(source.version > 0, "the database {} is empty", source.engine.name);
    let draft = Draft::new_in(folder_of(file))?;
    let backup = source.write_to(&draft.path("r2a.sqlite")).await?;
    let mut connection = backup.connect().await?;
    // Without a log it is one file, which opens from a read-only disk too.
    connection.execute("PRAGMA journal_mode = DELETE; PRAGMA user_version = 1").await?;
    let copied = count_rows(&backup, &mut connection).await?;
    connection.close().await?;
    persist(&draft.path("r2a.sqlite"), file)?;
    Ok(copied)
}

/// Of an SQLite file.
pub(super) async fn is_backup(connection: &mut AnyConnection) -> sqlx::Result<bool> {
    Ok(sqlx::query_scalar::<_, i64>("PRAGMA user_version").fetch_one(connection).await? == 1)
}

/// For a backup that has been migrated.
pub(super) async fn bring_into_use(connection: &mut AnyConnection, keep_tokens: bool) -> sqlx::Result<()> {
    if !keep_tokens {
        let revoke = "DELETE FROM tokens WHERE kind <> 'worker'; DELETE FROM sign_ins";
        connection.execute(revoke).await?;
    }
    connection.execute("PRAGMA user_version = 0").await.map(drop)
}

async fn count_rows(engine: &Engine, connection: &mut AnyConnection) -> Result<Copied> {
    let present = schema::tables(engine, connection).await?;
    let mut copied = Copied::new();
    for table in TABLES.into_iter().filter(|table| present.iter().any(|name| name == table)) {
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        copied.insert(table, count.fetch_one(&mut *connection).await?);
    }
    Ok(copied)
}

fn persist(draft: &Path, file: &Path) -> Result<()> {
    std::fs::File::open(draft)?.sync_all()?;
    Ok(TempPath::try_from_path(draft)?.persist_noclobber(file)?)
}
