//! Trains the attention that the project's pages show on its own texts.

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use r2a_learn::tuning::{ProjectTexts, learn_project};
use r2a_learn::{Runtime, Training};
use r2a_shared::api::{ANNOTATIONS_FOR_ATTENTION, JobKind, JobRequest, JobResult};

use super::Kind;
use super::learning::Learning;
use crate::jobs::admission::{Admission, MIN_TEXTS, enough_for_any, highlighted, require};
use crate::jobs::inputs::{Input, read_bundle, read_questions, read_unlabelled};
use crate::jobs::{Order, file};
use crate::models;

pub struct Job {
    /// Its method is always `auto`.
    pub learning: Learning,
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            self.learning.method()?;
            let own = admission.own_report().await?;
            let purpose = "learning the attention";
            require(
                own.annotations >= ANNOTATIONS_FOR_ATTENTION,
                &format!(
                    "{purpose} needs {ANNOTATIONS_FOR_ATTENTION} annotations, and the project has {}",
                    own.annotations
                ),
            )?;
            enough_for_any(&own, MIN_TEXTS, purpose)?;
            highlighted(&own, "the attention learns from highlights, and there are none")?;
            let latest = match admission
                .store
                .latest_job(admission.project, JobKind::Classifier)
                .await?
                .map(|job| job.request)
            {
                Some(JobRequest::Classifier { models, .. }) => models,
                _ => None,
            };
            Ok(JobRequest::Attention { models: self.learning.models.or(latest) })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        vec![Input::Annotations, Input::Bundle, Input::Unlabelled { most: ProjectTexts::MAX_TEXTS }]
    }

    fn can_use_gpu(&self) -> bool {
        true
    }

    fn perform(&self, order: &Order, runtime: &Runtime) -> Result<JobResult> {
        let answers = read_questions(file::ANNOTATIONS, runtime)?;
        let project = ProjectTexts { answers: &answers, texts: &read_unlabelled()?, updates: None };
        let training = Training { options: self.learning.options(order), ..Training::default() };
        let (bundle, learnt) = learn_project(&read_bundle(runtime)?, project, &training, runtime)?;
        let bytes = bundle.to_bytes();
        std::fs::write(file::OUT, &bytes)?;
        Ok(JobResult::Attention { model: models::id_of(&bytes), learnt })
    }
}
