//! What a job reads. It is written once, so that a resumed job sees the same rows.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use r2a_formats::{QuestionRows, ReadOptions, Row, RowFile, SheetRow, Tally, WriteOptions};
use r2a_learn::model_file::open_bundle;
use r2a_learn::progress::with_warnings;
use r2a_learn::texts::TextSample;
use r2a_learn::{Method, Runtime};
use r2a_shared::api::{Codebook, Conditions, Question};
use r2a_shared::bundle::Bundle;
use r2a_store::{Exported, Project, SheetRows, Store};

use super::file;
use crate::figures::Drawn;
use crate::models::Models;

/// A file in a job's folder.
pub enum Input {
    /// What training reads of the project.
    Annotations,
    /// The same for one question: by default, the first that takes one label.
    Question(Option<String>),
    Codebook,
    /// What training reads of the project with this name, as a dev set.
    Dev(String),
    /// Its first question that takes one label, as a source task.
    Source(String),
    /// The project's texts. Of more than `most`, every so many.
    Texts {
        most: u64,
    },
    /// A sample of the project's texts, annotated or not.
    Unlabelled {
        most: usize,
    },
    /// The owner's rows with people's answers, or only those whose texts have none.
    Sheet {
        rows: SheetRows,
        with_annotated: bool,
    },
    /// The random sample, with the texts that this method is to predict for the figures.
    Sample(Option<Method>),
    /// The one that the project's classifiers start from.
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
            write_rows(store, project, Exported::Training, |_| true, path).await
        };
        let of_question = async |project: &Project, name: Option<&str>, path| {
            let codebook = project.codebook();
            let first = || codebook.questions.iter().position(|question| !question.is_any_of());
            let place = name
                .map_or_else(first, |name| codebook.question(name))
                .context("no question takes one label")?;
            let name = codebook.name_in_answers(place);
            write_rows(store, project, Exported::Training, |row| row.question == name, path).await
        };
        match self {
            Self::Annotations => training(project, folder.join(file::ANNOTATIONS)).await,
            Self::Question(name) => {
                of_question(project, name.as_deref(), folder.join(file::ANNOTATIONS)).await
            }
            Self::Codebook => {
                Ok(fs::write(folder.join(file::CODEBOOK), serde_json::to_vec(project.codebook())?)?)
            }
            Self::Dev(name) => training(&store.project(name).await?, folder.join(file::DEV)).await,
            Self::Source(name) => {
                let task = free_folder(&folder.join(file::SOURCES), name);
                fs::create_dir_all(&task)?;
                of_question(&store.project(name).await?, None, task.join("train.jsonl")).await
            }
            Self::Texts { most } => {
                let stride = (project.work_items as u64).div_ceil(*most).max(1) as usize;
                let is_wanted = |row: &Row| (row.place.number - 1).is_multiple_of(stride);
                write_rows(store, project, Exported::Texts, is_wanted, folder.join(file::TEXTS)).await
            }
            Self::Unlabelled { most } => {
                let mut sample = TextSample::of(*most);
                let add = |row: Row| {
                    sample.add(&row.text);
                    Ok(())
                };
                store.export(project, Exported::Texts, add).await?;
                Ok(fs::write(folder.join(file::UNLABELLED), serde_json::to_vec(&sample.into_texts())?)?)
            }
            Self::Sheet { rows, with_annotated } => {
                let mut file = RowFile::new(File::create(folder.join(file::SHEET))?);
                let codebook = project.codebook();
                let conditions = codebook.conditions();
                let is_wanted = |row: &SheetRow| {
                    *with_annotated || row.id.is_some() && lacks_answer(row, codebook, &conditions)
                };
                let outline = store.sheet(project, *rows, is_wanted, &mut file).await?;
                Ok(fs::write(folder.join(file::OUTLINE), serde_json::to_vec(&outline)?)?)
            }
            Self::Sample(method) => {
                let drawn = Drawn::read(store, project, *method).await?;
                Ok(fs::write(folder.join(file::SAMPLE), serde_json::to_vec(&drawn)?)?)
            }
            Self::Bundle => Ok(fs::write(
                folder.join(file::MODEL),
                models.get(project.training_model.as_deref()).await?.bytes(),
            )?),
            Self::Classifier(job) => {
                let job = store.classifier(project, Some(job)).await?;
                Ok(fs::write(folder.join(file::MODEL), store.job_file(&job).await?)?)
            }
        }
    }
}

/// Whether nobody has answered one of the questions that apply to it.
fn lacks_answer(row: &SheetRow, codebook: &Codebook, conditions: &Conditions) -> bool {
    let given = |(tally, question): (&Tally, &Question)| {
        let labels = tally.votes.iter().filter_map(|votes| question.label(&votes.label));
        (tally.people > 0).then(|| labels.collect::<Vec<_>>())
    };
    let given: Vec<_> = row.tallies.iter().zip(&codebook.questions).map(given).collect();
    codebook
        .asked()
        .any(|question| !conditions.is_covered(question, &|earlier| given.get(earlier)?.as_deref()))
}

pub fn read_rows(name: &str, runtime: &Runtime) -> Result<Vec<Row>> {
    with_warnings(runtime.progress, |warnings| r2a_formats::read_rows(name.as_ref(), warnings))
}

pub fn read_questions(name: &str, runtime: &Runtime) -> Result<Vec<QuestionRows>> {
    let rows = with_warnings(runtime.progress, |warnings| {
        ReadOptions::default().read_answers(name.as_ref(), warnings)
    });
    rows.map(QuestionRows::split)
}

pub fn read_codebook() -> Result<Codebook> {
    Ok(serde_json::from_slice(&r2a_files::read(file::CODEBOOK.as_ref())?)?)
}

pub fn read_sample() -> Result<Drawn> {
    Ok(serde_json::from_slice(&r2a_files::read(file::SAMPLE.as_ref())?)?)
}

pub fn read_unlabelled() -> Result<Vec<String>> {
    Ok(serde_json::from_slice(&r2a_files::read(file::UNLABELLED.as_ref())?)?)
}

pub fn read_bundle(runtime: &Runtime) -> Result<Bundle> {
    Ok(open_bundle(Some(file::MODEL.as_ref()), &runtime.compute.device)?.0)
}

async fn write_rows(
    store: &Store,
    project: &Project,
    rows: Exported,
    is_wanted: impl Fn(&Row) -> bool,
    path: PathBuf,
) -> Result<()> {
    let mut writer = WriteOptions::default().to_stream(BufWriter::new(File::create(path)?))?;
    let write = |row: Row| Ok(if is_wanted(&row) { writer.write(row) } else { Ok(()) }?);
    store.export(project, rows, write).await?;
    writer.finish().map(drop)
}

/// A task takes its folder's name, and a project's may hold anything.
fn free_folder(sources: &Path, project: &str) -> PathBuf {
    let name: String = project.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let names = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
    names.map(|name| sources.join(name)).find(|folder| !folder.exists()).expect("there is no end of names")
}
