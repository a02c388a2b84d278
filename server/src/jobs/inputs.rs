//! Writes what a job reads. It is written once, so that a resumed job sees the same rows.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;
use r2a_formats::WriteOptions;
use r2a_shared::api::JobRequest;
use r2a_store::{Exported, Project};

use super::{Runner, file};

/// More adds little to the language model, and all of it is held in memory.
const MAX_UNLABELLED: u64 = 50_000;

impl Runner {
    pub(super) async fn write_inputs(
        &self,
        folder: &Path,
        project: &Project,
        request: &JobRequest,
    ) -> Result<()> {
        fs::create_dir_all(folder)?;
        let training = async |project: &Project, path: &Path| {
            self.write_rows(project, Exported::Training, u64::MAX, path).await
        };
        match request {
            JobRequest::Bundle { sources, adapt, .. } => {
                for name in sources {
                    let task = free_folder(&folder.join(file::SOURCES), name);
                    fs::create_dir_all(&task)?;
                    training(&self.store.project(name).await?, &task.join("train.jsonl")).await?;
                }
                if *adapt {
                    self.write_rows(project, Exported::Texts, MAX_UNLABELLED, &folder.join(file::TEXTS))
                        .await?;
                }
            }
            JobRequest::Labels { classifier, every_item, .. } => {
                let job = self.store.classifier(project, classifier.as_deref()).await?;
                fs::write(folder.join(file::MODEL), self.store.job_file(&job).await?)?;
                let texts = if *every_item { Exported::Texts } else { Exported::Remaining };
                self.write_rows(project, texts, u64::MAX, &folder.join(file::TEXTS)).await?;
                if *every_item {
                    training(project, &folder.join(file::ANNOTATIONS)).await?;
                }
            }
            JobRequest::Classifier { .. } | JobRequest::Curve {} | JobRequest::Styles {} => {
                training(project, &folder.join(file::ANNOTATIONS)).await?;
                if let JobRequest::Classifier { dev: Some(name), .. } = request {
                    training(&self.store.project(name).await?, &folder.join(file::DEV)).await?;
                }
                fs::write(
                    folder.join(file::MODEL),
                    self.models.get(project.model.as_deref()).await?.bytes(),
                )?;
            }
        }
        Ok(())
    }

    /// Of more than `most` rows, it writes every so many.
    async fn write_rows(&self, project: &Project, rows: Exported, most: u64, path: &Path) -> Result<()> {
        let mut writer = WriteOptions::default().to_stream(BufWriter::new(File::create(path)?))?;
        let stride = (project.work_items as u64).div_ceil(most).max(1) as usize;
        let write = |row: r2a_formats::Row| {
            Ok(if (row.place.number - 1).is_multiple_of(stride) { writer.write(row) } else { Ok(()) }?)
        };
        self.store.export(project, rows, write).await?;
        writer.finish().map(drop)
    }
}

/// A task takes its folder's name, and a project's may hold anything.
fn free_folder(sources: &Path, project: &str) -> std::path::PathBuf {
    let name: String = project.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let names = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
    names.map(|name| sources.join(name)).find(|folder| !folder.exists()).expect("there is no end of names")
}
