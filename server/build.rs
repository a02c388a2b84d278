//! Compresses the web app for the binary to embed. `make` has built it already; under `cargo install`, this does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

use flate2::Compression;
use flate2::write::GzEncoder;

const WASM: &str = "wasm32-unknown-unknown";

fn main() -> io::Result<ExitCode> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let app = if env::var_os("CARGO_FEATURE_GPU").is_some() { "dist" } else { "dist-cpu" };
    let folder = Path::new("..").join(app);
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    // A plain `cargo check` need not wait for the app.
    if is_release && !folder.join("index.html").exists() {
        if !has_wasm_target()? {
            println!(
                "cargo::error=r2a's web app needs Rust's wasm target. Add it with: rustup target add {WASM}"
            );
            return Ok(ExitCode::FAILURE);
        }
        if !build_web_app(app, &out).is_ok_and(|built| built) {
            println!(
                "cargo::error=`make {app}/index.html` did not build r2a's web app; it needs make and bash"
            );
            return Ok(ExitCode::FAILURE);
        }
    }
    // Cargo runs this again at every build while the folder is missing.
    fs::create_dir_all(&folder)?;
    println!("cargo::rerun-if-changed={}", folder.display());
    compress(&folder, &out)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes `web_app.rs`, a list of each file's name and gzipped bytes.
fn compress(folder: &Path, out: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            let name = entry.file_name();
            let gzipped = out.join(&name).with_added_extension("gz");
            let mut encoder = GzEncoder::new(File::create(&gzipped)?, Compression::default());
            io::copy(&mut File::open(entry.path())?, &mut encoder)?;
            encoder.finish()?;
            entries.push(format!("({name:?}, include_bytes!({gzipped:?})),"));
        }
    }
    entries.sort();
    fs::write(out.join("web_app.rs"), format!("&[{}]", entries.concat()))
}

fn has_wasm_target() -> io::Result<bool> {
    let rustc = env::var_os("RUSTC").expect("cargo sets it");
    let folder = Command::new(rustc).args(["--print", "target-libdir", "--target", WASM]).output()?.stdout;
    Ok(Path::new(String::from_utf8_lossy(&folder).trim()).is_dir())
}

fn build_web_app(app: &str, scratch: &Path) -> io::Result<bool> {
    let mut make = Command::new("make");
    make.args(["-C", "..", &format!("{app}/index.html")]).stdout(io::stderr());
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
