//! Measures a learning curve, with and without the highlights.

use std::collections::HashSet;

use anyhow::{Context, Result};
use futures_util::future::LocalBoxFuture;
use r2a_formats::Row;
use r2a_learn::texts::TextSample;
use r2a_learn::{Method, Runtime, Training, learning_curve};
use r2a_shared::api::{JobKind, JobRequest, JobResult};

use super::Kind;
use super::learning::{Learning, definitions, unlabelled_for};
use crate::jobs::admission::{Admission, MIN_FOR_A_CURVE, enough, highlighted, one_label_question};
use crate::jobs::inputs::{Input, read_bundle, read_codebook, read_rows, read_sample, read_unlabelled};
use crate::jobs::{Order, file};

pub struct Job {
    pub question: Option<String>,
    pub learning: Learning,
}

impl Job {
    fn reads_unlabelled(&self) -> bool {
        self.learning.method().is_ok_and(|method| method == Method::Auto)
    }
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let own = admission.own_report().await?;
            let place =
                self.question.as_deref().map(|name| admission.project.question(Some(name))).transpose()?;
            let purpose = "a learning curve";
            let question = one_label_question(&own, place, purpose)?;
            enough(&own, question, MIN_FOR_A_CURVE, purpose)?;
            highlighted(&own, "the curve compares learning with and without highlights, and there are none")?;
            let mut learning = self.learning;
            if learning.method.is_none() && learning.models.is_none() {
                let latest = admission.store.latest_job(admission.project, JobKind::Classifier).await?;
                if let Some(JobRequest::Classifier { method, models, .. }) = latest.map(|job| job.request) {
                    learning = Learning { method, models };
                }
            }
            let method = Some(learning.method()?.to_string());
            Ok(JobRequest::Curve {
                question: Some(question.question.clone()),
                method,
                models: learning.models,
            })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        let unlabelled = self.reads_unlabelled().then_some(Input::Unlabelled { most: TextSample::TEXTS });
        let always =
            [Input::Question(self.question.clone()), Input::Sample(None), Input::Codebook, Input::Bundle];
        always.into_iter().chain(unlabelled).collect()
    }

    fn can_use_gpu(&self) -> bool {
        self.learning.method().is_ok_and(Method::is_neural)
    }

    fn perform(&self, order: &Order, runtime: &Runtime) -> Result<JobResult> {
        let rows = read_rows(file::ANNOTATIONS, runtime)?;
        let codebook = read_codebook()?;
        let first = || codebook.questions.iter().position(|question| !question.is_any_of());
        let place = self.question.as_deref().map_or_else(first, |name| codebook.question(name));
        let sample = place.map(|place| read_sample().map(|drawn| drawn.keys(place))).transpose()?;
        let sample = sample.filter(|keys| {
            rows.iter().map(Row::text_key).collect::<HashSet<_>>().intersection(keys).count() as u64
                >= MIN_FOR_A_CURVE
        });
        let question = &codebook.questions[place.context("no question takes one label")?];
        let unlabelled = if self.reads_unlabelled() { read_unlabelled()? } else { Vec::new() };
        let training = Training {
            method: self.learning.method()?,
            options: self.learning.options(order),
            sample: sample.as_ref(),
            unlabelled: unlabelled_for(question, &unlabelled),
            definitions: &definitions(question),
            bundle: Some(&read_bundle(runtime)?),
            ..Training::default()
        };
        Ok(JobResult::Curve(learning_curve::measure(&rows, &training, runtime)?))
    }
}
