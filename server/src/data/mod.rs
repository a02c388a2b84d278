//! Data files: rows in JSON Lines, the restaurant corpus and pretrained word vectors.

mod download;
mod label;
pub mod restaurants;
mod rows;
pub mod vectors;

pub use label::{Classes, Label};
pub use rows::{Needs, Place, Row, read_rows, stream_rows};
