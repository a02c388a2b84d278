//! Files that earlier versions wrote. They are never written again: a new format adds its own.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)
}

pub fn unpacked(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(File::open(path(name)).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The bundles and classifiers, by name. Their large weights are rounded to two values, so that they pack well.
pub fn models() -> BTreeMap<String, Vec<u8>> {
    let names = path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".r2a.gz")).map(|name| (name.clone(), unpacked(&name))).collect()
}
