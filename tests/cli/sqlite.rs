//! Another program's connection to an SQLite file.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, SqliteConnection};
use tokio::runtime::Runtime;

pub struct Sqlite(Option<SqliteConnection>, Runtime);

impl Sqlite {
    /// Runs the statements. A transaction that they begin lasts as long as the value does.
    pub fn run(file: &Path, statements: &'static str) -> Self {
        let runtime = Runtime::new().unwrap();
        let options = SqliteConnectOptions::new().filename(file).create_if_missing(true);
        let mut connection = runtime.block_on(options.connect()).unwrap();
        runtime.block_on(connection.execute(statements)).unwrap();
        Self(Some(connection), runtime)
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        self.1.block_on(self.0.take().unwrap().close()).unwrap();
    }
}
