//! What a job reads. It is written once, so that a resumed job sees the same rows.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::Result;
use r2a_formats::{Row, RowFile, SheetRow, WriteOptions};
use r2a_learn::Runtime;
use r2a_learn::model_file::open_bundle;
use r2a_learn::progress::with_warnings;
use r2a_shared::bundle::Bundle;
use r2a_store::{Exported, Project, SheetRows, Store};

use super::file;
use crate::models::Models;

/// A file in a job's folder.
pub enum Input {
    /// What training reads of the project.
    Annotations,
    /// The same of the project with this name, as a dev set.
    Dev(String),
    /// The same, as a source task.
    Source(String),
    /// The project's texts. Of more than `most`, every so many.
    Texts { most: u64 },
    /// The owner's rows with people's answers, or only those whose texts have none.
    Sheet { rows: SheetRows, with_annotated: bool },
    /// The one that the project has published, or else the server's own.
    Bundle,
    /// The one that this job made.
    Classifier(String),
}

impl Input {
    pub async fn write(
        &self,
        folder: &Path,
        project: &Project,
        store: &Store,
        models: &Models,
    ) -> Result<()> {
        let training = async |project: &Project, path| {
            write_rows(store, project, Exported::Training, u64::MAX, path).await
        };
        match self {
            Self::Annotations => training(project, folder.join(file::ANNOTATIONS)).await,
            Self::Dev(name) => training(&store.project(name).await?, folder.join(file::DEV)).await,
            Self::Source(name) => {
                let task = free_folder(&folder.join(file::SOURCES), name);
                fs::create_dir_all(&task)?;
                training(&store.project(name).await?, task.join("train.jsonl")).await
            }
            Self::Texts { most } => {
                write_rows(store, project, Exported::Texts, *most, folder.join(file::TEXTS)).await
            }
            Self::Sheet { rows, with_annotated } => {
                let mut file = RowFile::new(File::create(folder.join(file::SHEET))?);
                let is_wanted = |row: &SheetRow| *with_annotated || row.id.is_some() && row.votes.is_empty();
                let outline = store.sheet(project, *rows, is_wanted, &mut file).await?;
                Ok(fs::write(folder.join(file::OUTLINE), serde_json::to_vec(&outline)?)?)
            }
            Self::Bundle => {
                Ok(fs::write(folder.join(file::MODEL), models.get(project.model.as_deref()).await?.bytes())?)
            }
            Self::Classifier(job) => {
                let job = store.classifier(project, Some(job)).await?;
                Ok(fs::write(folder.join(file::MODEL), store.job_file(&job).await?)?)
            }
        }
    }
}

pub fn read_rows(name: &str, runtime: &Runtime) -> Result<Vec<Row>> {
    with_warnings(runtime.progress, |warnings| r2a_formats::read_rows(name.as_ref(), warnings))
}

pub fn read_bundle(runtime: &Runtime) -> Result<Bundle> {
    Ok(open_bundle(Some(file::MODEL.as_ref()), &runtime.compute.device)?.0)
}

/// Of more than `most` rows, it writes every so many.
async fn write_rows(
    store: &Store,
    project: &Project,
    rows: Exported,
    most: u64,
    path: PathBuf,
) -> Result<()> {
    let mut writer = WriteOptions::default().to_stream(BufWriter::new(File::create(path)?))?;
    let stride = (project.work_items as u64).div_ceil(most).max(1) as usize;
    let write = |row: Row| {
        Ok(if (row.place.number - 1).is_multiple_of(stride) { writer.write(row) } else { Ok(()) }?)
    };
    store.export(project, rows, write).await?;
    writer.finish().map(drop)
}

/// A task takes its folder's name, and a project's may hold anything.
fn free_folder(sources: &Path, project: &str) -> PathBuf {
    let name: String = project.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let names = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
    names.map(|name| sources.join(name)).find(|folder| !folder.exists()).expect("there is no end of names")
}
