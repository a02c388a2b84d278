//! Teaches the generator to find, within a loose highlight, the words that a careful person would have marked.
//!
//! [`tune`] does it for any field, and made the built-in bundle. [`learn_project`] does it for one project.

mod cues;
mod evidence;
mod examples;
mod marked;
mod project;
mod sources;
mod training;

pub use project::{ProjectTexts, learn_project};
pub use sources::{TuningSource, tune};
