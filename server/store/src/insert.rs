//! Rows on their way into a table, several to a statement.

use sqlx::any::AnyArguments;
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Encode, Type};

use super::Result;

/// SQLite's time to bind a statement grows as the square of its parameters.
const ROWS_A_STATEMENT: usize = 24;

pub struct Insert {
    table: &'static str,
    values: AnyArguments,
    rows: usize,
    /// The statement for a full set of rows.
    statement: Option<std::sync::Arc<str>>,
}

impl Insert {
    pub fn new(table: &'static str) -> Self {
        Self { table, values: AnyArguments::default(), rows: 0, statement: None }
    }

    pub fn add<'a>(&mut self, value: impl Encode<'a, Any> + Type<Any>) -> &mut Self {
        self.values.add(value).expect("text, bytes and whole numbers can be bound");
        self
    }

    pub async fn end_row(&mut self, connection: &mut AnyConnection) -> Result<()> {
        self.rows += 1;
        if self.rows == ROWS_A_STATEMENT { self.flush(connection).await } else { Ok(()) }
    }

    pub async fn flush(&mut self, connection: &mut AnyConnection) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let values = std::mem::take(&mut self.values);
        if rows == 0 {
            return Ok(());
        }
        let write = || {
            let parameters: Vec<_> = (1..=values.len()).map(|index| format!("${index}")).collect();
            let tuples: Vec<_> = parameters.chunks(values.len() / rows).map(|row| row.join(",")).collect();
            format!("INSERT INTO {} VALUES ({})", self.table, tuples.join("),(")).into()
        };
        let statement =
            if rows == ROWS_A_STATEMENT { self.statement.get_or_insert_with(write).clone() } else { write() };
        sqlx::query_with(AssertSqlSafe(statement), values).execute(connection).await?;
        Ok(())
    }
}
