//! Rows in and out, in every format.

mod bao;
mod definition;
mod earlier;
mod error;
mod fields;
mod format;
mod json;
mod label;
mod lei;
pub mod lines;
mod offsets;
mod options;
mod own;
mod plain_text;
mod preview;
mod reading;
#[cfg(test)]
mod round_trip;
mod rows;
mod rulings;
mod sink;
mod source;
mod table;
mod task;
mod tools;
mod warnings;
mod writing;
mod zaidan;

pub use earlier::{has_labels, has_rows, is_earlier_result};
pub use error::FormatError;
pub use format::Format;
pub use label::{Classes, Label, fold};
pub use lines::{Place, contents, is_gzipped};
pub use offsets::Unit;
pub use options::{ReadOptions, WriteOptions};
pub use preview::Preview;
pub use reading::{read_rows, stream_rows};
pub use rows::{Details, Needs, Row, shared_rows};
pub use rulings::Rulings;
pub use source::Rows;
pub use table::delimited::spreadsheet_line;
pub use task::{Split, TaskFiles};
pub use warnings::{BadRows, Warnings};
pub use writing::{Writer, Written, is_row_fault};
