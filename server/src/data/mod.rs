//! Data files: rows in and out in every format, the restaurant corpus and pretrained word vectors.

mod bao;
pub mod download;
mod earlier;
mod fields;
mod format;
mod json;
mod label;
mod lei;
mod lines;
mod offsets;
mod own;
mod preview;
mod reading;
mod remarks;
pub mod restaurants;
#[cfg(test)]
mod round_trip;
mod rows;
mod rulings;
mod table;
mod task;
mod tools;
pub mod vectors;
pub mod word_vectors;
mod writing;
mod zaidan;

pub use earlier::{has_labels, has_rows, is_earlier_result};
pub use format::Format;
pub use label::{Classes, Label, fold};
pub use lines::{Place, contents, is_gzipped};
pub use offsets::Unit;
pub use reading::{Reading, Rows, read_rows, stream_rows};
pub use remarks::{BadRows, Warnings};
pub use rows::{Details, Needs, Row, shared_rows};
pub use rulings::Rulings;
pub use table::spreadsheet_line;
pub use task::{Split, TaskFiles};
pub use writing::{Writer, Writing, Written};
