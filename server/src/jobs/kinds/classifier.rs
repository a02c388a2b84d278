//! Fits a classifier to the project's annotations.

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use r2a_learn::{Classifier, FitOptions, Method, Runtime, Training};
use r2a_shared::api::{JobRequest, JobResult};
use r2a_store::Error;
use strum::VariantArray;

use super::Kind;
use crate::jobs::admission::{Admission, MIN_TEXTS, enough, highlighted};
use crate::jobs::inputs::{Input, read_bundle, read_rows};
use crate::jobs::{Order, file};

pub struct Job {
    pub method: Option<String>,
    pub dev: Option<String>,
    pub seed: u32,
}

impl Job {
    fn method(&self) -> r2a_store::Result<Method> {
        let Some(name) = &self.method else { return Ok(Method::default()) };
        let offered = Method::VARIANTS.iter().copied().filter(|method| method.title().is_some());
        offered.clone().find(|method| method.to_string() == *name).ok_or_else(|| {
            let names: Vec<_> = offered.map(|method| method.to_string()).collect();
            Error::Invalid(format!("the method must be one of {names:?}"))
        })
    }
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let method = self.method()?;
            let own = admission.own_report().await?;
            enough(&own, MIN_TEXTS, "training")?;
            if let Some(plain) = method.without_rationales() {
                highlighted(
                    &own,
                    &format!("{method} needs highlights, and there are none; {plain} needs none"),
                )?;
            }
            if let Some(dev) = &self.dev {
                enough(&admission.other_report(dev).await?, MIN_TEXTS, "a dev set")?;
            }
            Ok(JobRequest::Classifier { method: Some(method.to_string()), dev: self.dev, seed: self.seed })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        [Input::Annotations, Input::Bundle].into_iter().chain(self.dev.clone().map(Input::Dev)).collect()
    }

    fn can_use_gpu(&self) -> bool {
        self.method().is_ok_and(Method::is_neural)
    }

    fn perform(&self, order: &Order, runtime: &Runtime) -> Result<JobResult> {
        let method = self.method()?;
        let dev = self.dev.as_ref().map(|_| read_rows(file::DEV, runtime)).transpose()?;
        let rows = read_rows(file::ANNOTATIONS, runtime)?;
        let training = Training {
            method,
            options: FitOptions::with_pretrained(order.pretrained.clone()),
            dev: dev.as_deref(),
            bundle: Some(&read_bundle(runtime)?),
            seed: self.seed.into(),
            ..Training::default()
        };
        runtime.progress.begin(&format!("Fitting {method}"), None);
        let classifier = Classifier::fit(&rows, &training, runtime)?;
        classifier.save(file::OUT.as_ref())?;
        let outcome = classifier.info.outcome;
        Ok(JobResult::Classifier {
            method: method.to_string(),
            annotations: rows.len() as u64,
            setting: outcome.setting.to_string(),
            explanation: outcome.explanation(),
            accuracy: outcome.dev.and_then(|score| score.accuracy),
        })
    }
}
