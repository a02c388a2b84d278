//! Accuracy and shares. They come from randomly drawn texts, each predicted by a model that did not learn from it.

mod charts;
mod cross_fit;
pub mod document;
mod drawing;
mod methods;
mod of_file;
mod proposals;
mod shares;
mod study;

pub use cross_fit::{CrossFit, QuestionSample};
pub use drawing::{Drawn, answered_sample, pool_size};
pub use of_file::FileShares;
pub use shares::{RowCounter, write_table};
pub use study::{Grouping, Study, confused_texts};
