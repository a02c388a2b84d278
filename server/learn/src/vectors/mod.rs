//! A bundle's word vectors, from a file of them or from a pretrained model.

pub mod file;
pub mod model;
pub mod multilingual;

use std::path::Path;

/// The most values that a vector may have.
const MAX_WIDTH: usize = 4096;

/// For vectors from this file, folder or name on the hub. A page shows the credit, so a place on the disk stays out of it.
pub fn credit(origin: &str) -> String {
    let name =
        Path::new(origin).canonicalize().ok().and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
    format!("Vocabulary and word vectors: derived from {}.", name.as_deref().unwrap_or(origin))
}
