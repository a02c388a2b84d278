//! The list of kinds of job. Each has a file that says what it needs, what it reads and what it does.

mod attention;
mod bundle;
mod classifier;
mod curve;
mod labels;
mod learning;
mod pace;
mod styles;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use learning::Learning;
use r2a_learn::Runtime;
use r2a_shared::api::{JobRequest, JobResult};

use super::Order;
use super::admission::Admission;
use super::inputs::Input;

pub trait Kind {
    /// Refuses a job that could only fail. Otherwise gives the request to store, with its defaults settled.
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>>;

    /// What the runner writes to the job's folder.
    fn inputs(&self) -> Vec<Input>;

    fn can_use_gpu(&self) -> bool;

    /// Whether a new attempt carries on from a checkpoint.
    fn resumes(&self) -> bool {
        false
    }

    /// The work, in the job's own process and folder.
    fn perform(&self, order: &Order, runtime: &Runtime) -> Result<JobResult>;
}

pub fn of(request: JobRequest) -> Box<dyn Kind> {
    match request {
        JobRequest::Classifier { method, models, dev, seed, distil } => {
            Box::new(classifier::Job { learning: Learning { method, models }, dev, seed, distil })
        }
        JobRequest::Bundle { restaurants, sources, adapt, updates } => {
            Box::new(bundle::Job { restaurants, sources, adapt, updates })
        }
        JobRequest::Attention { models } => {
            Box::new(attention::Job { learning: Learning { method: None, models } })
        }
        JobRequest::Curve { question, method, models } => {
            Box::new(curve::Job { question, learning: Learning { method, models } })
        }
        JobRequest::Styles {} => Box::new(styles::Job),
        JobRequest::Labels { classifier, to, every_item, least_certain_first, jsonl, min_confidence } => {
            Box::new(labels::Job { classifier, to, every_item, least_certain_first, jsonl, min_confidence })
        }
    }
}
