//! A database that is read as it stands: it is not migrated, and its disk may be full or read-only.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use r2a_files::{Draft, cannot_read, with_suffix};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};

use super::disk::network_file_system;
use super::engine::Engine;
use super::insert::Insert;
use super::schema::{self, MIGRATOR, TABLES};

/// SQLite's codes for a disk that is read-only, fails, is full, or will not make a file.
const DISK_FAULTS: [i32; 4] = [8, 10, 13, 14];

pub struct Source {
    pub engine: Engine,
    pub version: i64,
    /// Holds the file that `engine` reads, if that is a copy.
    pub draft: Option<Draft>,
}

impl Source {
    /// Even a reader makes files beside an SQLite database. Where it cannot, a copy in `scratch` is read.
    pub async fn open(engine: Engine, scratch: &Path) -> Result<Self> {
        let Some(file) = engine.file.clone() else { return Self::in_place(engine).await };
        ensure!(file.is_file(), "there is no such file");
        if network_file_system(&file).is_none() {
            match Self::in_place(engine).await {
                Err(error) if is_disk_fault(&error) => {}
                outcome => return outcome,
            }
        }
        let draft = Draft::new_in(scratch)?;
        copy_files(&file.canonicalize()?, &draft.path("r2a.sqlite"))?;
        let copy = Self::in_place(Engine::of_file(&draft.path("r2a.sqlite"))?).await?;
        Ok(Self { draft: Some(draft), ..copy })
    }

    async fn in_place(engine: Engine) -> Result<Self> {
        let mut connection = engine.connect_first().await?;
        let version = schema::version(&engine, &mut connection).await;
        connection.close().await?;
        Ok(Self { version: version?, engine, draft: None })
    }

    /// Writes everything, as it stood at one moment and in its own version, to a new SQLite file.
    pub async fn write_to(&self, file: &Path) -> Result<Engine> {
        let copy = Engine::of_file(file)?;
        if self.engine.is_postgres() {
            let mut connection = copy.connect().await?;
            MIGRATOR.run_to(self.version, &mut connection).await?;
            connection.close().await?;
            copy_rows(&self.engine, &copy).await?;
        } else {
            let mut connection = self.engine.connect().await?;
            let path = std::path::absolute(file)?
                .into_os_string()
                .into_string()
                .ok()
                .context("the path is not UTF-8")?;
            sqlx::query("VACUUM INTO $1").bind(path).execute(&mut connection).await?;
            connection.close().await?;
        }
        Ok(copy)
    }
}

fn is_disk_fault(error: &anyhow::Error) -> bool {
    let code =
        error.downcast_ref::<sqlx::Error>().and_then(|error| error.as_database_error()?.code()?.parse().ok());
    // The low byte of an extended code is its primary one.
    code.is_some_and(|code: i32| DISK_FAULTS.contains(&(code & 0xff)))
}

/// Copies an SQLite file with its logs, byte for byte. That is sound only while nothing writes to them.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
    let state =
        |suffix| fs::metadata(with_suffix(from, suffix)).ok().map(|file| (file.len(), file.modified().ok()));
    let before = SUFFIXES.map(state);
    for suffix in SUFFIXES {
        let from = with_suffix(from, suffix);
        let to = with_suffix(to, suffix);
        match fs::File::open(&from) {
            Err(error) if error.kind() == NotFound => {}
            // Not `fs::copy`, which would make the copy read-only too.
            file => {
                let mut file = file.with_context(|| cannot_read(&from))?;
                let copied =
                    fs::File::create_new(&to).and_then(|mut copy| std::io::copy(&mut file, &mut copy));
                copied.with_context(|| format!("cannot copy it to {}", to.display()))?;
            }
        }
    }
    ensure!(
        SUFFIXES.map(state) == before,
        "it changed while it was being copied; stop its server, and try again"
    );
    Ok(())
}

/// All or nothing, between databases of one version. One of the two is SQLite, which tells the columns' types.
pub async fn copy_rows(from: &Engine, to: &Engine) -> Result<()> {
    let mut source = from.connect().await?;
    let mut target = to.connect().await?;
    let mut reading = source.begin_with(from.snapshot()).await?;
    let mut writing = target.begin_with(to.either("BEGIN IMMEDIATE", "BEGIN")).await?;
    let project = writing.fetch_optional("SELECT id FROM projects LIMIT 1").await?;
    ensure!(project.is_none(), "the database {} has projects already; give an empty one", to.name);
    // There is one owner's token, and that which comes with the projects goes first.
    if reading.fetch_optional("SELECT hash FROM tokens WHERE kind = 'owner'").await?.is_some() {
        writing.execute("DELETE FROM tokens WHERE kind = 'owner'").await?;
    }
    for table in TABLES {
        let types = sqlx::query_scalar("SELECT type FROM pragma_table_info($1) ORDER BY cid").bind(table);
        let types: Vec<String> = types.fetch_all(&mut **from.either(&mut reading, &mut writing)).await?;
        // An earlier version has fewer tables.
        if !types.is_empty() {
            copy_table(table, &types, &mut reading, &mut writing).await?;
            to.analyze(&mut writing, table).await?;
        }
    }
    writing.commit().await?;
    reading.rollback().await?;
    source.close().await?;
    Ok(target.close().await?)
}

async fn copy_table(
    table: &'static str,
    types: &[String],
    from: &mut AnyConnection,
    to: &mut AnyConnection,
) -> Result<()> {
    let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(from);
    let mut insert = Insert::new(table);
    while let Some(row) = rows.try_next().await? {
        for (column, kind) in types.iter().enumerate() {
            match &kind[..] {
                "BIGINT" => insert.add(row.try_get::<Option<i64>, _>(column)?),
                "BYTEA" => insert.add(row.try_get::<Option<Vec<u8>>, _>(column)?),
                _ => insert.add(row.try_get::<Option<String>, _>(column)?),
            };
        }
        insert.end_row(to).await?;
    }
    Ok(insert.flush(to).await?)
}
