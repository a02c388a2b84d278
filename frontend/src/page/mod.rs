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

use leptos::prelude::*;

use annotate::Annotate;
pub use console::Console;
use playground::Playground;

/// The page that the address names. Only its last part counts, so that the app works under a sub-path.
#[component]
pub fn App() -> impl IntoView {
    match window().location().pathname().unwrap_or_default().rsplit('/').next() {
        Some("annotate") => Annotate().into_any(),
        _ => Playground().into_any(),
    }
}
