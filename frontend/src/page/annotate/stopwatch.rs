//! The time that an annotator spends on a card.

use gloo_timers::callback::Interval;
use leptos::prelude::*;

/// Counts the seconds in which the page is on show.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    /// The seconds not yet taken, and when they were last added to.
    state: StoredValue<(f64, f64)>,
}

impl Stopwatch {
    /// A longer gap between ticks means that the device slept.
    const LONGEST_TICK: f64 = 3.0;

    /// Starts to count, for as long as the calling component lives.
    pub fn start() -> Self {
        let stopwatch = Self { state: StoredValue::new((0.0, js_sys::Date::now())) };
        StoredValue::new_local(Interval::new(1_000, move || stopwatch.tick()));
        stopwatch
    }

    fn tick(self) {
        self.state.update_value(|(seconds, since)| {
            let now = js_sys::Date::now();
            if !document().hidden() {
                *seconds += ((now - *since) / 1000.0).clamp(0.0, Self::LONGEST_TICK);
            }
            *since = now;
        });
    }

    /// The seconds since the last lap.
    pub fn lap(self) -> f64 {
        self.tick();
        std::mem::take(&mut self.state.write_value().0)
    }
}
