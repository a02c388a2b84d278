//! Fitting a classifier to rows.

use std::path::Path;

use anyhow::Result;
use r2a_formats::Row;

use super::oracle::Oracle;
use super::{Classifier, Fit, FitOptions, Method, classes_of};
use crate::Runtime;
use crate::model_file::open_bundle;

/// How to fit a classifier. The default is `auto`, checked by cross-validation.
#[derive(Default)]
pub struct Training<'a> {
    pub method: Method,
    pub options: FitOptions,
    /// Rows that choose the settings and calibrate the probabilities.
    pub dev: Option<&'a [Row]>,
    /// For the oracle method: many more labelled rows, to learn its attention from.
    pub large: Option<&'a [Row]>,
    /// A file from `r2a train`, in the place of the built-in bundle.
    pub bundle: Option<&'a Path>,
    pub seed: u64,
    /// Without dev rows: fit once, with each setting's middle value.
    pub skip_validation: bool,
}

impl Classifier {
    /// Each row needs a label, and there must be at least two classes.
    pub fn fit(rows: &[Row], training: &Training, runtime: &Runtime) -> Result<Self> {
        anyhow::ensure!(!rows.is_empty(), "there are no rows to learn from");
        training.options.check_names(&[training.method])?;
        let classes = classes_of(rows, runtime.progress)?;
        let plan = training.options.plan(training.method, rows.len())?;
        let plan = if training.skip_validation { plan.unchecked() } else { plan };
        let (bundle, _) = open_bundle(training.bundle, &runtime.compute.device)?;
        let fit = Fit {
            plan: &plan,
            classes: &classes.labels,
            bundle: &bundle,
            compute: &runtime.compute,
            encoder_cache: &runtime.encoder_cache,
            seed: training.seed,
            progress: runtime.progress,
        };
        let mut train = fit.examples(rows)?;
        let dev = training.dev.map(|rows| fit.examples(rows)).transpose()?;
        if let Some(large) = training.large {
            Oracle::learn(fit, &fit.examples(large)?, &train)?.attach(&mut train);
        }
        let dev = dev.as_ref().map(|dev| dev.iter().collect::<Vec<_>>());
        fit.fit(&train.iter().collect::<Vec<_>>(), dev.as_deref())
    }
}
