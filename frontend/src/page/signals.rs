//! Keeps long-lived signals from growing.

use leptos::prelude::*;
use leptos::reactive::graph::Source;

/// Drops a signal's dead subscribers. Leptos never does, so a long-lived signal would grow and slow down
/// with every card. Live subscribers are notified, and subscribe again.
pub fn prune_subscribers<T: Send + Sync + 'static>(signal: RwSignal<T>) {
    signal.notify();
    signal.clear_subscribers();
}
