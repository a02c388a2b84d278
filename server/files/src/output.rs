//! Writing a command's result, and what it may replace.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Draft, folder_of, start_of};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that a result may not take the place of.
#[derive(Debug, thiserror::Error)]
pub enum WouldReplace {
    #[error("{} is part of a database, which would be lost", .0.display())]
    Database(PathBuf),
    #[error("{} is one of the inputs, and would be lost", .0.display())]
    Input(PathBuf),
    #[error("{} is read-only", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} is not {expected}, and would be lost", path.display())]
    OtherKind { path: PathBuf, expected: String },
}

/// [`copy_whole`], from memory.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    copy_whole(path, bytes)
}

/// Writes beside `path` and then renames, so that a failure leaves the earlier file as it was.
/// A symbolic link is written through, and an earlier file's permissions and group are kept.
pub fn copy_whole(path: &Path, mut contents: impl Read) -> Result<()> {
    let mut write = || -> Result<()> {
        let target = target_of(path)?;
        let draft = Draft::new_in(folder_of(&target))?;
        let mut file = File::create_new(draft.path("file"))?;
        io::copy(&mut contents, &mut file)?;
        if let Ok(earlier) = target.metadata() {
            // Only a member of the group can give it a file, and some disks have no permissions.
            let _ = fchown(&file, None, Some(earlier.gid()));
            let _ = file.set_permissions(earlier.permissions());
        }
        file.sync_all()?;
        Ok(fs::rename(draft.path("file"), target)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails now, not after the work, if `path` cannot be written or holds something that would be lost.
/// Only an empty file may be replaced, or one that `is_earlier` knows as `what`, such as "an r2a bundle".
pub fn check_output(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    what: &str,
    is_earlier: impl FnOnce(&Path) -> Result<bool>,
) -> Result<()> {
    let name = path.display();
    let target = target_of(path).with_context(|| format!("cannot write {name}"))?;
    ensure!(!is_database(&target), WouldReplace::Database(path.into()));
    if let (Ok(output), Ok(earlier)) = (target.canonicalize(), target.metadata()) {
        let is_input =
            inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == output));
        ensure!(!is_input, WouldReplace::Input(path.into()));
        ensure!(!earlier.permissions().readonly(), WouldReplace::ReadOnly(path.into()));
        ensure!(
            earlier.len() == 0 || is_earlier(path)?,
            WouldReplace::OtherKind { path: path.into(), expected: what.into() }
        );
    }
    Draft::new_in(folder_of(&target)).map(drop).with_context(|| format!("cannot write {name}"))
}

/// Whether this is an SQLite file or one of its logs, which may be empty or missing just now.
fn is_database(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let main = ["-wal", "-shm", "-journal"].iter().find_map(|log| name.strip_suffix(log)).map(Path::new);
    let is_sqlite = |path: &Path| {
        path.is_file() && start_of(path).is_ok_and(|start| start.starts_with(b"SQLite format 3\0"))
    };
    is_sqlite(path) || main.is_some_and(is_sqlite)
}

/// The file that `path` names, at the end of any symbolic links. It need not exist.
fn target_of(path: &Path) -> Result<PathBuf> {
    ensure!(!path.exists() || path.is_file(), "it is not a regular file");
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = target.read_link() else { return Ok(target) };
        target = folder_of(&target).join(next);
    }
    bail!("its symbolic links form a loop")
}
