//! A sheet as JSON Lines, with every column in every row.

use std::io::Write;

use anyhow::Result;

use super::grid::{Contents, distinct_names};
use crate::Cell;

pub fn write(contents: Contents, out: &mut (dyn Write + Send)) -> Result<()> {
    let keys =
        distinct_names(&contents.names).iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    for row in contents.rows {
        let mut separator = '{';
        for (key, cell) in keys.iter().zip(row?) {
            let value = cell.as_ref().map(Cell::to_json).transpose()?;
            write!(out, "{separator}{key}:{}", value.as_deref().unwrap_or("null"))?;
            separator = ',';
        }
        writeln!(out, "}}")?;
    }
    Ok(())
}
