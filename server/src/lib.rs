//! The `r2a` command: a thin layer of commands, routes and jobs over the other crates.
//!
//! It is a library so that the Python package can hold it too.

// These macros panic on a closed pipe. `cli` has `note!` and `print` in their place.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod advice;
mod child;
mod cli;
mod coding;
mod experiment;
mod figures;
mod html;
mod http;
mod jobs;
mod learner;
mod models;
mod project_cache;
mod report;
mod search;
mod time_left;

pub use advice::explain;
pub use child::start_children_with;
pub use cli::run;
pub use figures::{FileShares, Grouping};
