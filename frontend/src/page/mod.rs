//! The Leptos pages and their parts.

mod engine;
mod examples;
mod highlighter;
mod passage;
mod playground;
mod readouts;

pub use playground::Playground;
