//! Fitting a classifier to rows.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use r2a_formats::{Label, Row};
use r2a_shared::bundle::Bundle;

use super::example::one_per_text;
use super::{Classifier, Example, Fit, FitOptions, Method, Text, classes_of};
use crate::Runtime;
use crate::model_file::open_bundle;
use crate::texts::{TextSample, without_copies};

/// A random sample's class shares are drawn towards the training texts', as if by so many texts.
const PRIOR_TEXTS: f64 = 10.0;

/// How to fit a classifier. The default is `auto`, checked by cross-validation.
#[derive(Clone, Default)]
pub struct Training<'a> {
    pub method: Method,
    pub options: FitOptions,
    /// Rows that choose the settings and calibrate the probabilities. Copies of training texts are left out.
    pub dev: Option<&'a [Row]>,
    /// The [keys](Row::text_key) of the training texts that were drawn at random. They say how common each class is.
    /// By default, all the training texts do.
    pub sample: Option<&'a HashSet<String>>,
    /// By default, the labels that the training rows have.
    pub classes: Option<&'a [Label]>,
    /// For `auto`: texts like those to be predicted. It learns from [a sample](TextSample) of them.
    pub unlabelled: &'a [String],
    /// For `auto`: what the codebook says that each label means.
    pub definitions: &'a [(Label, String)],
    /// For the oracle method, unless the rows come with it: each row's attention from [`Oracle`](super::oracle::Oracle).
    pub oracle_attention: Option<&'a [Vec<f32>]>,
    /// By default, the built-in one.
    pub bundle: Option<&'a Bundle>,
    pub seed: u64,
    /// Without dev rows: fit once, with each setting's middle value.
    pub skip_validation: bool,
}

impl Training<'_> {
    /// How common each class is expected to be, unless held-out texts will have that mix anyway. A dev set may have any.
    fn class_shares(&self, train: &[&Example], classes: usize) -> Option<Vec<f64>> {
        let texts = one_per_text(train);
        let drawn: Vec<_> =
            texts.iter().filter(|text| self.sample.is_none_or(|sample| sample.contains(&text.key))).collect();
        if self.dev.is_none() && (drawn.is_empty() || drawn.len() == texts.len()) {
            return None;
        }
        let mut counts = vec![0.0; classes];
        texts.iter().for_each(|text| counts[text.class] += PRIOR_TEXTS / texts.len() as f64);
        drawn.iter().for_each(|text| counts[text.class] += 1.0);
        Some(counts.into_iter().map(|count| count / (drawn.len() as f64 + PRIOR_TEXTS)).collect())
    }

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
        let sample: TextSample = self.unlabelled.iter().map(String::as_str).collect();
        let defined = |(label, definition): &(Label, String)| {
            let class = classes.iter().position(|class| class.is_same_class(label))?;
            Some((class, Text::of_words(definition))).filter(|(_, text)| !text.words.is_empty())
        };
        let Runtime { compute, progress, encoder_cache } = runtime;
        work(Fit {
            plan: &plan,
            class_shares: None,
            classes,
            unlabelled: &sample.into_texts().iter().map(|text| Text::of_words(text)).collect::<Vec<_>>(),
            definitions: &self.definitions.iter().filter_map(defined).collect::<Vec<_>>(),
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
            let dev = training.dev.and_then(|dev| without_copies(dev, rows, fit.progress));
            let dev = dev.map(|rows| fit.examples(&rows)).transpose()?;
            let dev = dev.as_ref().map(|dev| dev.iter().collect::<Vec<_>>());
            let train: Vec<_> = train.iter().collect();
            let class_shares = training.class_shares(&train, fit.classes.len());
            Fit { class_shares: class_shares.as_deref(), ..fit }.fit(&train, dev.as_deref())
        })
    }
}
