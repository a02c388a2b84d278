//! Measures a learning curve, with and without the highlights.

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use r2a_learn::{Runtime, learning_curve};
use r2a_shared::api::{JobRequest, JobResult};

use super::Kind;
use crate::jobs::admission::{Admission, MIN_FOR_A_CURVE, enough, highlighted};
use crate::jobs::inputs::{Input, read_bundle, read_rows};
use crate::jobs::{Order, file};

pub struct Job;

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let own = admission.own_report().await?;
            enough(&own, MIN_FOR_A_CURVE, "a learning curve")?;
            highlighted(&own, "the curve compares learning with and without highlights, and there are none")?;
            Ok(JobRequest::Curve {})
        })
    }

    fn inputs(&self) -> Vec<Input> {
        vec![Input::Annotations, Input::Bundle]
    }

    fn can_use_gpu(&self) -> bool {
        true
    }

    fn perform(&self, _: &Order, runtime: &Runtime) -> Result<JobResult> {
        let rows = read_rows(file::ANNOTATIONS, runtime)?;
        Ok(JobResult::Curve(learning_curve::measure(&rows, &read_bundle(runtime)?, runtime)?))
    }
}
