//! Figures as tables of words, which the console, the reports and the terminal all draw.

mod experiment;
mod figures;
mod time;

use std::fmt::{self, Display};

pub use figures::{FEW_CASES, percent, with_interval};
pub use time::{LONG_SECONDS, rough_time};

/// The first cell of a row is its heading.
#[derive(Clone, PartialEq)]
pub struct Table {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        caption: impl Into<String>,
        corner: &str,
        columns: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        let columns = columns.into_iter().map(|column| column.to_string());
        Self {
            caption: caption.into(),
            header: [corner.into()].into_iter().chain(columns).collect(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, name: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.rows.push([name.into()].into_iter().chain(cells).collect());
    }
}

/// As Markdown, with the columns lined up.
impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |cell: &String| cell.replace('|', "\\|").replace(char::is_control, " ");
        let mut lines: Vec<Vec<_>> =
            [&self.header].into_iter().chain(&self.rows).map(|row| row.iter().map(plain).collect()).collect();
        let width =
            |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(200);
        let widths: Vec<_> = (0..self.header.len()).map(width).collect();
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        writeln!(f, "{}\n", self.caption)?;
        lines.iter().try_for_each(|line| {
            line.iter().zip(&widths).try_for_each(|(cell, &width)| write!(f, "| {cell:width$} "))?;
            writeln!(f, "|")
        })
    }
}
