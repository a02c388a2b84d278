//! Texts' word vectors on disk, in a file for each text and model.
//!
//! It is only a cache: a file that is missing, damaged or cannot be written costs one more reading of its text.

use std::fs::{self, DirBuilder, DirEntry};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use flate2::Crc;
use half::f16;
use sha2::{Digest, Sha256};

use super::{Pin, Purpose};
use crate::fingerprint;

/// Raise it when a text's vectors change, or their file does.
const VERSION: u32 = 2;
const MAX_BYTES: u64 = 2_000_000_000;
/// What a file takes on a disk is a multiple of this.
const BLOCK_BYTES: u64 = 4096;

/// A folder of vectors, of at most 2 GB and a quarter of the room that its disk has for it.
pub struct VectorCache {
    folder: PathBuf,
    used: AtomicU64,
    limit: u64,
}

/// The first part of a file's name. The second is its model's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextKey([u8; 16]);

impl TextKey {
    pub fn of(text: &str) -> Self {
        Self(*Sha256::digest(text).first_chunk().expect("a hash has 32 bytes"))
    }
}

pub(super) fn model_key(pin: &Pin) -> String {
    format!("{:.16}.vectors", fingerprint(&(VERSION, &pin.sha256, &pin.prefix, pin.precision)))
}

/// One of the folder's files. It may hold others, which are left alone.
struct CachedFile {
    entry: DirEntry,
    text: TextKey,
    model: String,
}

impl CachedFile {
    fn all_in(folder: &Path) -> impl Iterator<Item = Self> {
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok().filter(|name| name.ends_with(".vectors"))?;
            let (text, model) = name.split_once('-')?;
            Some(Self { text: TextKey(hex::decode(text).ok()?.try_into().ok()?), model: model.into(), entry })
        })
    }

    fn bytes(&self) -> u64 {
        self.entry.metadata().map_or(0, |metadata| metadata.len().next_multiple_of(BLOCK_BYTES))
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

impl VectorCache {
    /// Makes the folder if there is none. Only its owner may read it, for vectors tell much of their texts.
    pub fn open(folder: &Path) -> Result<Self> {
        let disk = (DirBuilder::new().recursive(true).mode(0o700).create(folder))
            .and_then(|()| Ok(rustix::fs::statvfs(folder)?))
            .with_context(|| format!("cannot keep word vectors in {}", folder.display()))?;
        let used = CachedFile::all_in(folder).map(|file| file.bytes()).sum();
        let limit = MAX_BYTES.min((used + disk.f_bavail * disk.f_frsize) / 4);
        Ok(Self { folder: folder.into(), used: AtomicU64::new(used), limit })
    }

    /// The texts that a folder has vectors of.
    pub fn texts_in(folder: &Path) -> impl Iterator<Item = TextKey> {
        CachedFile::all_in(folder).map(|file| file.text)
    }

    /// Deletes those texts' vectors.
    pub fn remove_texts(folder: &Path, is_gone: impl Fn(&TextKey) -> bool) -> std::io::Result<()> {
        let mut gone = CachedFile::all_in(folder).filter(|file| is_gone(&file.text));
        gone.try_for_each(|file| fs::remove_file(file.entry.path()))
    }

    /// If it is over half full, deletes the vectors of all but these models.
    pub(super) fn make_room_for(&self, models: &[&str]) {
        if self.used.load(Ordering::Relaxed) > self.limit / 2 {
            for file in CachedFile::all_in(&self.folder)
                .filter(|file| !models.iter().any(|model| file.model.ends_with(model)))
            {
                let bytes = file.bytes();
                if fs::remove_file(file.entry.path()).is_ok() {
                    let less = |used: u64| Some(used.saturating_sub(bytes));
                    let _ = self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
                }
            }
        }
    }

    fn path(&self, text: TextKey, model: &str) -> PathBuf {
        self.folder.join(format!("{}-{model}", hex::encode(text.0)))
    }

    /// `values` is how many it should have.
    pub(super) fn get(&self, text: TextKey, model: &str, values: usize) -> Option<Arc<[f16]>> {
        let file = fs::read(self.path(text, model)).ok()?;
        let (sum, bytes) = file.split_first_chunk()?;
        let is_whole = bytes.len() == values * size_of::<f16>() && *sum == checksum(bytes);
        is_whole.then(|| bytes.as_chunks().0.iter().copied().map(f16::from_le_bytes).collect())
    }

    /// The last quarter of the room is for training, whose texts are read most often.
    pub(super) fn put(&self, text: TextKey, model: &str, vectors: &[f16], purpose: Purpose) {
        let limit = if purpose == Purpose::Training { self.limit } else { self.limit / 4 * 3 };
        let size = (size_of_val(vectors) as u64 + 4).next_multiple_of(BLOCK_BYTES);
        let more = |used| Some(used + size).filter(|&used| used <= limit);
        if self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, more).is_ok() {
            let bytes: Vec<_> = vectors.iter().flat_map(|value| value.to_le_bytes()).collect();
            let _ = fs::write(self.path(text, model), [&checksum(&bytes)[..], &bytes].concat());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODELS: [&str; 2] = ["a.vectors", "b.vectors"];
    const VECTORS: [f16; 2] = [f16::ONE, f16::E];

    #[test]
    fn a_damaged_file_is_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let cache = VectorCache::open(folder.path()).unwrap();
        let text = TextKey::of("text");
        cache.put(text, MODELS[0], &VECTORS, Purpose::Training);
        assert_eq!(*cache.get(text, MODELS[0], 2).unwrap(), VECTORS);
        assert_eq!([cache.get(text, MODELS[0], 3), cache.get(text, MODELS[1], 2)], [None, None]);
        let mut bytes = fs::read(cache.path(text, MODELS[0])).unwrap();
        bytes[5] ^= 1;
        fs::write(cache.path(text, MODELS[0]), bytes).unwrap();
        assert_eq!(cache.get(text, MODELS[0], 2), None);
    }

    #[test]
    fn it_keeps_to_its_limit_with_room_for_training_and_for_another_model() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.vectors"), "mine").unwrap();
        let open = || VectorCache { limit: 8 * BLOCK_BYTES, ..VectorCache::open(folder.path()).unwrap() };
        let fill = |cache: VectorCache, model, purpose| {
            (0..20).for_each(|text| {
                cache.put(TextKey::of(&format!("{purpose:?} {text}")), model, &VECTORS, purpose)
            });
            CachedFile::all_in(folder.path()).filter(|file| file.model == model).count()
        };
        assert_eq!(fill(open(), MODELS[0], Purpose::Prediction), 6);
        assert_eq!(fill(open(), MODELS[0], Purpose::Training), 8);
        let cache = open();
        cache.make_room_for(&MODELS[1..]);
        assert_eq!(fill(cache, MODELS[1], Purpose::Training), 8);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 9);
    }
}
