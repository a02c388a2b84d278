//! Which version of r2a's tables a database has, and bringing them up to date.

use anyhow::{Result, ensure};
use sqlx::AnyConnection;
use sqlx::migrate::Migrator;

use super::engine::Engine;

pub static MIGRATOR: Migrator = sqlx::migrate!();

/// Each comes after those that it refers to.
pub const TABLES: [&str; 23] = [
    "projects",
    "consent_texts",
    "items",
    "imported_labels",
    "uploads",
    "sheet_rows",
    "workers",
    "cursors",
    "bans",
    "batches",
    "batch_keys",
    "consents",
    "tokens",
    "sign_ins",
    "leases",
    "annotations",
    "settlements",
    "proposals",
    "learners",
    "learner_requests",
    "jobs",
    "job_files",
    "cross_fits",
];
const HISTORY: &str = "_sqlx_migrations";

pub fn latest() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or(0)
}

pub async fn tables(engine: &Engine, connection: &mut AnyConnection) -> sqlx::Result<Vec<String>> {
    let tables = sqlx::query_scalar(engine.either(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()",
    ));
    tables.fetch_all(connection).await
}

/// 0 for an empty database. One from another program or a newer r2a is an error. It only reads.
pub async fn version(engine: &Engine, connection: &mut AnyConnection) -> Result<i64> {
    let tables = tables(engine, connection).await?;
    let applied: Vec<(i64, Vec<u8>)> = match tables.iter().any(|table| table == HISTORY) {
        true => {
            sqlx::query_as("SELECT version, checksum FROM _sqlx_migrations ORDER BY 1")
                .fetch_all(connection)
                .await?
        }
        false => Vec::new(),
    };
    if applied.is_empty() && tables.iter().all(|table| table == HISTORY) {
        return Ok(0);
    }
    // Other programs use sqlx too, so the history itself must be ours.
    let is_ours = MIGRATOR.iter().zip(&applied).all(|(ours, (_, checksum))| *ours.checksum == **checksum);
    ensure!(
        !applied.is_empty() && is_ours,
        "it is not r2a's, but holds another program's tables; give r2a an empty one"
    );
    let version = applied[applied.len() - 1].0;
    ensure!(version <= latest(), "it is at version {version}, from a newer r2a");
    Ok(version)
}
