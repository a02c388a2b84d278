//! The Leptos pages and their parts.

mod annotate;
mod browser;
mod client;
mod console;
mod engine;
mod examples;
mod highlighter;
mod passage;
mod playground;
mod readouts;
mod wording;

pub use annotate::Annotate;
pub use console::Console;
pub use playground::Playground;
