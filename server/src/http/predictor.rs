//! Answers the predict route, one request at a time, so that a burst of them cannot crowd out the annotators'.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use r2a_formats::{Place, Row};
use r2a_learn::{ClassifierSet, LearnError, Runtime};
use r2a_shared::api::{Codebook, Prediction};
use r2a_store::{Error, Result, Store};
use tokio::sync::Mutex;

use crate::coding::Predicting;

const MAX_TEXTS: usize = 1_000;

pub fn check_count(texts: &[String]) -> Result<()> {
    match texts.len() {
        ..=MAX_TEXTS => Ok(()),
        _ => Err(Error::Invalid(format!("send up to {MAX_TEXTS} texts at a time"))),
    }
}

pub fn rows_of(texts: Vec<String>) -> Vec<Row> {
    let place = |number| Place { file: Path::new("texts").into(), unit: "entry", number };
    texts.into_iter().zip(1..).map(|(text, number)| Row::new(&place(number), text)).collect()
}

pub struct Request {
    /// The id of the job that made it.
    pub classifier: String,
    pub codebook: Codebook,
    pub question: usize,
    pub texts: Vec<String>,
}

/// Keeps the classifier that was last used, with its job's id.
#[derive(Default)]
pub struct Predictor(Arc<Mutex<Option<(String, ClassifierSet)>>>);

impl Predictor {
    pub async fn predict(&self, store: &Store, request: Request) -> Result<Vec<Prediction>> {
        let mut latest = self.0.clone().lock_owned().await;
        // It is put back only after use, so a panic leaves nothing behind.
        let kept = latest.take().filter(|(id, _)| *id == request.classifier);
        let bytes = if kept.is_none() { store.job_file(&request.classifier).await? } else { Vec::new() };
        let work = move || {
            let (id, classifiers) = match kept {
                Some(kept) => kept,
                None => (request.classifier.clone(), open(bytes)?),
            };
            let predictions = request.answer(&classifiers).map_err(Error::invalid);
            *latest = Some((id, classifiers));
            predictions
        };
        tokio::task::spawn_blocking(work).await.context("the classifier failed")?
    }
}

fn open(bytes: Vec<u8>) -> Result<ClassifierSet> {
    let opened = ClassifierSet::from_files(&[bytes], &Runtime::cpu()).context("cannot use the classifier");
    opened.map_err(|cause| match cause.downcast_ref() {
        Some(LearnError::NeedsModel(_)) => Error::Unavailable(crate::advice::explain(&cause)),
        _ => Error::invalid(cause),
    })
}

impl Request {
    fn answer(self, classifiers: &ClassifierSet) -> anyhow::Result<Vec<Prediction>> {
        let rows = rows_of(self.texts);
        let predictions =
            Predicting::new(&self.codebook, Some(classifiers))?.only(self.question)?.predict(&rows)?;
        Ok(predictions.into_iter().map(|mut all| all.swap_remove(self.question)).collect())
    }
}
