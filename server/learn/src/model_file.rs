//! Bundles and classifiers on the disk.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, bail};
use burn::tensor::Device;
use r2a_files::{check_output, read, start_of};
use r2a_shared::archive::{Header, starts_like};
use r2a_shared::bundle::Bundle;

static BUILT_IN_BUNDLE: &[u8] = include_bytes!("../../../static/default.r2a");

/// The bundle at `path`, or else the built-in one, and the bytes that it was read from. It refuses one that is for display only.
pub fn open_bundle(path: Option<&Path>, device: &Device) -> Result<(Bundle, Cow<'static, [u8]>)> {
    let (bundle, bytes) = open_any_bundle(path, device)?;
    if let Some(path) = path.filter(|_| bundle.info.is_for_display_only()) {
        bail!(
            "{} has learnt one project's answers, so it only shows attention, and no classifier can start from it",
            path.display()
        );
    }
    Ok((bundle, bytes))
}

/// The same for showing attention, which any bundle can do.
pub fn open_any_bundle(path: Option<&Path>, device: &Device) -> Result<(Bundle, Cow<'static, [u8]>)> {
    let (bytes, name) = match path {
        Some(path) => (Cow::from(read(path)?), path),
        None => (Cow::from(BUILT_IN_BUNDLE), Path::new("the built-in bundle")),
    };
    let bundle =
        Bundle::from_bytes(&bytes, device).with_context(|| format!("cannot use {}", name.display()))?;
    Ok((bundle, bytes))
}

/// [`check_output`] for a bundle or a classifier.
pub fn check_archive_output<H: Header>(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    check_output(path, inputs, &format!("an r2a {}", H::KIND), |path| Ok(starts_like::<H>(&start_of(path)?)))
}
