use leptos::prelude::*;
use leptos::reactive::graph::Source;

/// Drops a signal's dead subscribers. Leptos keeps them for good, so one that outlives a thousand cards
/// would grow, and slow down. Those that live are woken, and subscribe again.
pub fn prune_subscribers<T: Send + Sync + 'static>(signal: RwSignal<T>) {
    signal.notify();
    signal.clear_subscribers();
}
