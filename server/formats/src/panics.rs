//! The libraries for Parquet and xlsx panic on some broken files, and on a full disk.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });

/// Makes a panic in `work` an error, and keeps it from being printed. What `work` used must then be dropped.
pub fn as_error<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_EXPECTED.get() {
                print(info);
            }
        }));
    });
    let was_expected = IS_EXPECTED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_EXPECTED.set(was_expected);
    outcome.unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
        Err(anyhow!("{:.200}", message.unwrap_or("the library gave up")))
    })
}
