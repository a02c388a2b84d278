//! Private folders for files that are not whole yet. None outlasts its process for long.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

const PREFIX: &str = ".r2a-draft-";

/// The drafts of this process.
static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A folder that is removed on a drop or a signal or, after a kill, by the next draft beside it.
pub struct Draft {
    folder: PathBuf,
    /// Its lock tells other processes that the draft is in use.
    _handle: File,
}

impl Draft {
    pub fn new_in(parent: &Path) -> Result<Self> {
        fs::metadata(parent).with_context(|| format!("cannot find the folder {}", parent.display()))?;
        remove_abandoned(parent);
        let mut open = open_drafts();
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .with_context(|| format!("cannot write in {}", parent.display()))?;
        let handle = File::open(&folder)?;
        // NFS cannot lock a folder. No other process can then lock it either, so none removes it.
        let _ = handle.lock();
        let folder = folder.keep();
        open.push(folder.clone());
        Ok(Self { folder, _handle: handle })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut open = open_drafts();
        let _ = fs::remove_dir_all(&self.folder);
        open.retain(|folder| *folder != self.folder);
    }
}

fn open_drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_draft = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        let Some(Ok(handle)) = is_draft.then(|| File::open(entry.path())) else { continue };
        // An empty one may be so new that its process has not locked it yet.
        let has_files = || fs::read_dir(entry.path()).is_ok_and(|mut files| files.next().is_some());
        if handle.try_lock().is_ok() && has_files() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// From now on, Ctrl-C or SIGTERM removes this process's drafts before it ends the process.
pub fn remove_drafts_on_signal() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // Held to the end, so that no other draft begins.
        let open = open_drafts();
        for folder in open.iter() {
            // Another thread may add a file while the folder is being emptied.
            (0..10).any(|_| fs::remove_dir_all(folder).is_ok());
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_draft_removes_a_killed_process_s_and_not_one_in_use() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Draft::new_in(parent.path()).unwrap();
        let abandoned = parent.path().join(format!("{PREFIX}killed"));
        fs::create_dir(&abandoned).unwrap();
        for file in [in_use.path("rows"), abandoned.join("rows")] {
            fs::write(file, "private").unwrap();
        }
        drop(Draft::new_in(parent.path()).unwrap());
        assert!(in_use.path("rows").exists() && !abandoned.exists());
        drop(in_use);
        assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    }
}
