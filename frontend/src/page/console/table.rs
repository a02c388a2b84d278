//! A table of figures.

use leptos::prelude::*;
use r2a_shared::tables::Table;

pub fn table(table: Table) -> impl IntoView {
    table_with(table, |_, _, words| words.into_any())
}

/// `cell` gets each cell's row, its column after the heading, and its words.
pub fn table_with(table: Table, cell: impl Fn(usize, usize, String) -> AnyView) -> AnyView {
    let Table { caption, header, rows } = table;
    let row = |(row, mut cells): (usize, Vec<String>)| {
        let heading = cells.remove(0);
        let cells = cells
            .into_iter()
            .enumerate()
            .map(|(column, words)| view! { <td>{cell(row, column, words)}</td> });
        view! { <tr><th scope="row"><bdi>{heading}</bdi></th> {cells.collect_view()}</tr> }
    };
    let header =
        header.into_iter().map(|name| view! { <th scope="col"><bdi>{name}</bdi></th> }).collect_view();
    let rows = rows.into_iter().enumerate().map(row).collect_view();
    let label = caption.clone();
    view! {
        <p class="faint">{caption}</p>
        <div class="scroll results" tabindex="0" role="group" aria-label=label>
            <table><thead><tr>{header}</tr></thead> <tbody>{rows}</tbody></table>
        </div>
    }
    .into_any()
}
