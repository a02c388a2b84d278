//! Training in the server. A job waits in the database, and runs in a process of its own at a low
//! priority: so it can be stopped at any step, and neither its load nor its crash reaches the workers.
//!
//! [`Runner`] writes a job's inputs to a folder, and [`perform`] reads only that folder.

mod admission;
mod inputs;
mod labelling;
mod perform;
mod recorder;
mod runner;

pub use admission::admit;
pub use perform::perform;
use r2a_shared::api::{JobProgress, JobRequest, JobResult};
pub use runner::Runner;
use serde::{Deserialize, Serialize};

/// The names in a job's folder.
mod file {
    /// Written last, so that a folder with it is whole.
    pub const ORDER: &str = "order.json";
    pub const ANNOTATIONS: &str = "annotations.jsonl";
    pub const DEV: &str = "dev.jsonl";
    pub const TEXTS: &str = "texts.jsonl";
    /// A bundle or a classifier.
    pub const MODEL: &str = "model";
    pub const SOURCES: &str = "sources";
    pub const OUT: &str = "out";
    pub const LOG: &str = "log";
}

#[derive(Serialize, Deserialize)]
struct Order {
    request: JobRequest,
    corpus_url: String,
    pretrained: Vec<String>,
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
