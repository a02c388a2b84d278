//! An item's other cells, and which of them an annotator sees.

use r2a_formats::{Cells, fold};
use r2a_shared::api::ShownCell;
use sqlx::AnyConnection;

use crate::{Position, Project, ProjectId, Result};

const MAX_CONTEXT_CODE_POINTS: usize = 2_000;

/// Those of its first row, but for the text's and an annotator's.
pub async fn cells_of(
    connection: &mut AnyConnection,
    project: ProjectId,
    position: Position,
) -> Result<Vec<ShownCell>> {
    let first_row = sqlx::query_as::<_, (String, String)>(
        "SELECT (SELECT columns FROM uploads WHERE project = $1 AND id = upload), cells
         FROM sheet_rows WHERE project = $1 AND position = $2 ORDER BY upload, number LIMIT 1",
    );
    let pairs: Vec<(String, String)> = match first_row
        .bind(project)
        .bind(position)
        .fetch_optional(&mut *connection)
        .await?
    {
        Some((columns, cells)) => {
            let columns: Vec<String> = serde_json::from_str(&columns)?;
            let cells = serde_json::from_str::<Cells>(&cells)?.into_iter();
            cells.map(|(column, cell)| (columns[column].clone(), cell.to_string())).collect()
        }
        None => {
            let own = sqlx::query_scalar(
                "SELECT own_cells FROM items WHERE project = $1 AND position = $2 AND own_cells IS NOT NULL",
            );
            let own: Option<String> = own.bind(project).bind(position).fetch_optional(connection).await?;
            serde_json::from_str(own.as_deref().unwrap_or("[]"))?
        }
    };
    Ok(pairs.into_iter().map(|(column, value)| ShownCell { column, value }).collect())
}

/// Its cells in the project's context columns, in their order.
pub async fn context_of(
    connection: &mut AnyConnection,
    project: &Project,
    position: Position,
) -> Result<Vec<ShownCell>> {
    if project.settings.context.is_empty() {
        return Ok(Vec::new());
    }
    let cells = cells_of(connection, project.id, position).await?;
    // The name is spelled as in the settings. A gold file's own spelling could reveal its items.
    let shown = |column: &String| {
        let value = cells.iter().find(|cell| fold(&cell.column) == fold(column))?.value.trim();
        (!value.is_empty()).then(|| ShownCell {
            column: column.clone(),
            value: format!("{value:.MAX_CONTEXT_CODE_POINTS$}"),
        })
    };
    Ok(project.settings.context.iter().filter_map(shown).collect())
}
