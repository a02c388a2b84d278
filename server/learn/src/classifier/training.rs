//! Fitting a classifier to rows.

use anyhow::{Result, ensure};
use r2a_formats::{Label, Row};
use r2a_shared::bundle::Bundle;

use super::{Classifier, Fit, FitOptions, Method, classes_of};
use crate::Runtime;
use crate::model_file::open_bundle;

/// How to fit a classifier. The default is `auto`, checked by cross-validation.
#[derive(Clone, Default)]
pub struct Training<'a> {
    pub method: Method,
    pub options: FitOptions,
    /// Rows that choose the settings and calibrate the probabilities.
    pub dev: Option<&'a [Row]>,
    /// By default, the labels that the training rows have.
    pub classes: Option<&'a [Label]>,
    /// For the oracle method, unless the rows come with it: each row's attention from [`Oracle`](super::oracle::Oracle).
    pub oracle_attention: Option<&'a [Vec<f32>]>,
    /// By default, the built-in one.
    pub bundle: Option<&'a Bundle>,
    pub seed: u64,
    /// Without dev rows: fit once, with each setting's middle value.
    pub skip_validation: bool,
}

impl Training<'_> {
    /// Settles the defaults for these rows, and does `work` with them.
    pub(super) fn with_fit<T>(
        &self,
        rows: &[Row],
        runtime: &Runtime,
        work: impl FnOnce(Fit) -> Result<T>,
    ) -> Result<T> {
        ensure!(!rows.is_empty(), "there are no rows to learn from");
        let classes = match self.classes {
            Some(classes) => classes,
            None => &classes_of(rows, runtime.progress)?.labels,
        };
        let mut plan = self.options.plan(self.method, rows.len())?;
        plan.validates = !self.skip_validation;
        let bundle = match self.bundle {
            Some(bundle) => bundle,
            None => &open_bundle(None, &runtime.compute.device)?.0,
        };
        let Runtime { compute, progress, encoder_cache } = runtime;
        work(Fit {
            plan: &plan,
            classes,
            bundle,
            compute,
            encoder_cache,
            seed: self.seed,
            progress: *progress,
        })
    }
}

impl Classifier {
    /// Each row needs a label, and there must be at least two classes.
    pub fn fit(rows: &[Row], training: &Training, runtime: &Runtime) -> Result<Self> {
        training.with_fit(rows, runtime, |fit| {
            let mut train = fit.examples(rows)?;
            for (example, attention) in train.iter_mut().zip(training.oracle_attention.unwrap_or_default()) {
                ensure!(
                    attention.len() == example.text.pieces.ids.len(),
                    "the oracle attention is of other rows"
                );
                example.oracle = Some(attention.clone());
            }
            let dev = training.dev.map(|rows| fit.examples(rows)).transpose()?;
            let dev = dev.as_ref().map(|dev| dev.iter().collect::<Vec<_>>());
            fit.fit(&train.iter().collect::<Vec<_>>(), dev.as_deref())
        })
    }
}
