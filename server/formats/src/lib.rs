//! Rows in and out, in every format.

mod bao;
mod earlier;
mod fields;
mod format;
mod json;
mod label;
mod lei;
pub mod lines;
mod offsets;
mod own;
mod preview;
mod reading;
#[cfg(test)]
mod round_trip;
mod rows;
mod rulings;
mod table;
mod task;
mod tools;
mod warnings;
mod writing;
mod zaidan;

pub use earlier::{has_labels, has_rows, is_earlier_result};
pub use format::Format;
pub use label::{Classes, Label, fold};
pub use lines::{Place, contents, is_gzipped};
pub use offsets::Unit;
pub use reading::{ReadOptions, Rows, read_rows, stream_rows};
pub use rows::{Details, Needs, Row, shared_rows};
pub use rulings::Rulings;
pub use table::spreadsheet_line;
pub use task::{Split, TaskFiles};
pub use warnings::{BadRows, Warnings};
pub use writing::{WriteOptions, Writer, Written, is_row_fault};
