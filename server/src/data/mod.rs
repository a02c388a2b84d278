//! Data files: our JSON Lines, the papers' layouts, the restaurant corpus and pretrained word vectors.

mod bao;
mod download;
mod jsonl;
mod label;
mod lei;
mod lines;
pub mod restaurants;
mod rows;
mod task;
pub mod vectors;
pub mod word_vectors;
mod zaidan;

pub use label::{Classes, Label};
pub use lines::Place;
pub use rows::{Needs, Row, read_rows, shared_rows, stream_rows};
pub use task::{Split, TaskFiles};
