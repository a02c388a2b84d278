//! Reading models, and writing files whole or not at all.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use r2a_shared::bundle::Bundle;
use tempfile::NamedTempFile;

static BUILT_IN_BUNDLE: &[u8] = include_bytes!("../../static/default.r2a");

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| cannot_read(path))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| cannot_read(path))
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// What a folder holds, in order of name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut entries = list().with_context(|| cannot_read(folder))?;
    entries.sort();
    Ok(entries)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The bundle at `path`, or else the built-in one, and the bytes that it was read from.
pub fn open_bundle(path: Option<&Path>, device: &Device) -> Result<(Bundle, Cow<'static, [u8]>)> {
    let (bytes, name) = match path {
        Some(path) => (Cow::from(read(path)?), path),
        None => (Cow::from(BUILT_IN_BUNDLE), Path::new("the built-in bundle")),
    };
    let bundle =
        Bundle::from_bytes(&bytes, device).with_context(|| format!("cannot use {}", name.display()))?;
    Ok((bundle, bytes))
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    copy_whole(path, bytes)
}

/// Writes beside `path` and then renames, so that a failure leaves the earlier file as it was.
pub fn copy_whole(path: &Path, mut contents: impl Read) -> Result<()> {
    let mut write = || -> Result<()> {
        let mut draft = draft_beside(path)?;
        std::io::copy(&mut contents, draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails now, not after training, if `path` cannot be written or is one of the command's `inputs`.
pub fn check_output(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    if let Ok(output) = path.canonicalize() {
        let is_input =
            inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == output));
        ensure!(
            !is_input,
            "{} is one of the inputs, and would be lost; choose another --out",
            path.display()
        );
    }
    draft_beside(path).map(drop).with_context(|| format!("cannot write {}", path.display()))
}

fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    ensure!(!path.exists() || path.is_file(), "it is not a regular file");
    let folder = folder_of(path);
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    // Opened here so that it gets ordinary permissions, not those of a private temporary file.
    Ok(tempfile::Builder::new().prefix(".r2a-").make_in(folder, |path| fs::File::create_new(path))?)
}
