//! The binary embeds the web app. `make` has built that already; under `cargo install`, this does.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

const WASM: &str = "wasm32-unknown-unknown";

fn main() -> io::Result<ExitCode> {
    // Cargo would not otherwise notice a new file in it.
    println!("cargo::rerun-if-changed=../dist");
    if Path::new("../dist/index.html").exists() {
        return Ok(ExitCode::SUCCESS);
    }
    let fault = if !has_wasm_target()? {
        format!("r2a's web app needs Rust's wasm target. Add it with: rustup target add {WASM}")
    } else if !build_web_app().is_ok_and(|built| built) {
        "`make dist/index.html` did not build r2a's web app; it needs make and bash".into()
    } else {
        return Ok(ExitCode::SUCCESS);
    };
    println!("cargo::error={fault}");
    Ok(ExitCode::FAILURE)
}

fn has_wasm_target() -> io::Result<bool> {
    let rustc = env::var_os("RUSTC").expect("cargo sets it");
    let folder = Command::new(rustc).args(["--print", "target-libdir", "--target", WASM]).output()?.stdout;
    Ok(Path::new(String::from_utf8_lossy(&folder).trim()).is_dir())
}

fn build_web_app() -> io::Result<bool> {
    let scratch = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut make = Command::new("make");
    make.args(["-C", "..", "dist/index.html"]).stdout(io::stderr());
    // These are for the native build. Even when empty, the flags would replace those for wasm.
    make.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_CFG_")) {
        make.env_remove(name);
    }
    // So that the tools and their work are deleted with the rest of this build.
    for name in ["R2A_CACHE", "CARGO_TARGET_DIR"].into_iter().filter(|name| env::var_os(name).is_none()) {
        make.env(name, scratch.join(name.to_lowercase()));
    }
    Ok(make.status()?.success())
}
