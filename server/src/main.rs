//! The `r2a` command: a thin layer of commands, routes and jobs over the other crates.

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

use std::process::ExitCode;

// Training frees and takes again many large buffers, which the system allocator would unmap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's device-select layer prints errors while looking for one.
        #[expect(unsafe_code, reason = "no other thread exists yet to read the environment")]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    cli::run()
}
