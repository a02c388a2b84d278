//! Where each project's jobs keep its texts' word vectors, and how those go when the texts do.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use r2a_formats::Row;
use r2a_learn::pretrained::{TextKey, VectorCache};
use r2a_store::{Error, Exported, Project, ProjectId, Store};

/// Only those whose jobs ran last keep their vectors.
const MAX_PROJECTS: usize = 4;
/// Holds the project's `text_changes`, as it was when the folder had no vectors but those of its texts.
const CHECKED: &str = "checked";
/// Its date is that of the project's latest job.
const USED: &str = "used";

/// A folder that has one for each project.
#[derive(Clone)]
pub struct VectorFolders(pub PathBuf);

impl VectorFolders {
    /// Makes the project's folder, and records that it was used now.
    pub fn prepare(&self, project: ProjectId) -> Result<PathBuf> {
        let folder = std::path::absolute(self.0.join(project.to_string()))?;
        fs::create_dir_all(&folder)?;
        File::create(folder.join(USED))?.set_modified(SystemTime::now())?;
        Ok(folder)
    }

    /// Makes the next sweep check the folder again. A job may have cached a dev set's texts, or texts since removed.
    pub fn mark_unchecked(&self, project: ProjectId) {
        let _ = fs::remove_file(self.0.join(project.to_string()).join(CHECKED));
    }

    /// For a runner that starts, since the one before may have been killed during a job.
    pub fn mark_all_unchecked(&self) {
        for folder in r2a_files::entries(&self.0).unwrap_or_default() {
            let _ = fs::remove_file(folder.join(CHECKED));
        }
    }

    /// Deletes the vectors of projects and texts that are gone, and those of projects that have long been idle.
    pub async fn sweep(&self, store: &Store) -> Result<()> {
        let mut folders = r2a_files::entries(&self.0).unwrap_or_default();
        folders.sort_by_cached_key(|folder| {
            Reverse(folder.join(USED).metadata().and_then(|file| file.modified()).ok())
        });
        let mut kept = 0;
        for folder in folders {
            let Some(id) = folder.file_name().and_then(|name| name.to_str()?.parse().ok()) else { continue };
            let swept = match store.project_by_id(id).await {
                Ok(project) if kept < MAX_PROJECTS => {
                    kept += 1;
                    remove_strays(&folder, &project, store).await?
                }
                Ok(_) | Err(Error::NotFound(_)) => fs::remove_dir_all(&folder),
                Err(error) => return Err(error.into()),
            };
            // Another process may be sweeping too.
            if let Some(error) = swept.err().filter(|error| error.kind() != ErrorKind::NotFound) {
                tracing::warn!("cannot clear {}: {error}", folder.display());
            }
        }
        Ok(())
    }
}

/// The inner error is the folder's.
async fn remove_strays(folder: &Path, project: &Project, store: &Store) -> Result<std::io::Result<()>> {
    let changes = project.text_changes.to_string();
    if fs::read_to_string(folder.join(CHECKED)).is_ok_and(|checked| checked == changes) {
        return Ok(Ok(()));
    }
    let mut strays: HashSet<_> = VectorCache::texts_in(folder).collect();
    if !strays.is_empty() {
        let keep = |row: Row| {
            strays.remove(&TextKey::of(&row.text));
            Ok(())
        };
        store.export(project, Exported::Texts, keep).await?;
    }
    Ok(VectorCache::remove_texts(folder, |text| strays.contains(text))
        .and_then(|()| fs::write(folder.join(CHECKED), changes)))
}
