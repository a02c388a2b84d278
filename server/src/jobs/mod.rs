//! Training in the server. A job waits in the database, and runs in a process of its own at a low
//! priority: so it can be stopped at any step, and neither its load nor its crash reaches the annotators.
//!
//! [`Runner`] writes a job's inputs to a folder, and [`perform`] reads only that folder and the project's word vectors.

mod admission;
mod inputs;
mod kinds;
mod perform;
mod recorder;
mod runner;
mod vector_folders;

use admission::Admission;
pub use perform::perform;
use r2a_shared::api::{JobProgress, JobRequest, JobResult, Report};
use r2a_store::{Project, Result, Store};
pub use runner::Runner;
use serde::{Deserialize, Serialize};
pub use vector_folders::VectorFolders;

/// The request as it will be stored, with its defaults settled.
pub async fn admit(
    request: JobRequest,
    store: &Store,
    project: &Project,
    report: impl AsyncFn(Project) -> Result<Report>,
) -> Result<JobRequest> {
    kinds::of(request)
        .admit(&Admission { store, project, report: &|project| Box::pin(report(project)) })
        .await
}

/// The names in a job's folder.
mod file {
    /// Written last, so that a folder with it is whole.
    pub const ORDER: &str = "order.json";
    pub const ANNOTATIONS: &str = "annotations.jsonl";
    pub const CODEBOOK: &str = "codebook.json";
    pub const DEV: &str = "dev.jsonl";
    pub const TEXTS: &str = "texts.jsonl";
    pub const UNLABELLED: &str = "unlabelled.json";
    pub const SHEET: &str = "sheet.jsonl";
    pub const SAMPLE: &str = "sample.json";
    pub const OUTLINE: &str = "outline.json";
    /// A bundle or a classifier.
    pub const MODEL: &str = "model";
    pub const SOURCES: &str = "sources";
    pub const OUT: &str = "out";
    pub const CROSS_FIT: &str = "cross-fit.json";
    /// The ids of the texts to hand out next.
    pub const UNSURE: &str = "unsure.json";
    pub const LOG: &str = "log";
}

/// What the runner tells the job's process. It is written again for each attempt.
#[derive(Serialize, Deserialize)]
struct Order {
    request: JobRequest,
    corpus_url: String,
    pretrained: Vec<String>,
    /// The project's folder of word vectors, unless it could not be made.
    vectors: Option<std::path::PathBuf>,
    /// What an earlier attempt reached, where this one can resume.
    progress: JobProgress,
}

/// A line of the job's standard output.
#[derive(Serialize, Deserialize)]
enum Message {
    Progress(JobProgress),
    Done(JobResult),
    Failed(String),
}
