//! The classifier of `serve --classifier`. A thread that is free answers all the requests that are waiting, as one batch.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};

use anyhow::{Context, anyhow};
use r2a_formats::{Names, Row};
use r2a_learn::ClassifierSet;
use r2a_learn::device::Capacity;
use r2a_shared::api::{Codebook, PredictRequest, Prediction};
use r2a_store::{Error, Result};
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::predictor::{check_count, rows_of};

/// A request takes a place for each text, and one more for each so many bytes. The largest that is allowed fits.
const PLACES: usize = 5_000;
const BYTES_A_PLACE: usize = 10_000;
/// A batch takes no more requests once it has so many texts.
const BATCH_TEXTS: usize = 256;

#[derive(Clone)]
pub struct Served {
    pub codebook: Arc<Codebook>,
    /// Compared by its hash, so that the time of a refusal tells nothing of it.
    token: [u8; 32],
    queue: mpsc::Sender<Waiting>,
    places: Arc<Semaphore>,
}

struct Waiting {
    question: usize,
    rows: Vec<Row>,
    reply: oneshot::Sender<Result<Vec<Prediction>>>,
    _places: OwnedSemaphorePermit,
}

impl Served {
    pub fn start(classifier: ClassifierSet, token: &str) -> Self {
        let codebook = classifier.codebook();
        // A small batch may use only one core.
        let threads = rayon::current_num_threads().min(Capacity::CPU_BATCHES);
        Self::of(codebook, token, threads, move |question, rows| {
            Ok(classifier.predict_rows(&[question], rows)?.remove(0))
        })
    }

    fn of(
        codebook: Codebook,
        token: &str,
        threads: usize,
        predict: impl Fn(usize, &[Row]) -> anyhow::Result<Vec<Prediction>> + Send + Sync + 'static,
    ) -> Self {
        let (queue, waiting) = mpsc::channel();
        let predict =
            move |question, rows: &[Row]| match catch_unwind(AssertUnwindSafe(|| predict(question, rows))) {
                Ok(predictions) => predictions.map_err(Error::invalid),
                Err(_) => Err(Error::Internal(anyhow!("the classifier failed"))),
            };
        let shared = Arc::new((Mutex::new(waiting), predict));
        for shared in std::iter::repeat_n(shared, threads) {
            std::thread::spawn(move || {
                let (waiting, predict) = &*shared;
                while let Some(mut batch) = next_batch(waiting) {
                    while let Some(question) = batch.first().map(|first| first.question) {
                        answer(batch.extract_if(.., |own| own.question == question).collect(), predict);
                    }
                }
            });
        }
        let places = Arc::new(Semaphore::new(PLACES));
        Self { codebook: codebook.into(), token: Sha256::digest(token).into(), queue, places }
    }

    pub fn accepts(&self, token: &str) -> bool {
        Sha256::digest(token)[..] == self.token
    }

    pub async fn predict(&self, request: PredictRequest) -> Result<Vec<Prediction>> {
        check_count(&request.texts)?;
        if request.classifier.is_some() {
            return Err(Error::Invalid("this route has only one classifier; leave `classifier` out".into()));
        }
        let question = Names::new(&self.codebook).question(request.question.as_deref());
        let question = question.map_err(|cause| Error::Invalid(cause.to_string()))?;
        let bytes: usize = request.texts.iter().map(String::len).sum();
        let places = self
            .places
            .clone()
            .try_acquire_many_owned((1 + request.texts.len() + bytes / BYTES_A_PLACE) as u32);
        let _places = places
            .map_err(|_| Error::Unavailable("too many texts are waiting; try again in a moment".into()))?;
        let (reply, answer) = oneshot::channel();
        // If its thread has gone, so has the reply's sender.
        drop(self.queue.send(Waiting { question, rows: rows_of(request.texts), reply, _places }));
        answer.await.context("the classifier has stopped")?
    }
}

/// Waits for one request, and takes those behind it, less any whose client has left.
fn next_batch(waiting: &Mutex<mpsc::Receiver<Waiting>>) -> Option<Vec<Waiting>> {
    let waiting = waiting.lock().ok()?;
    let mut batch = vec![waiting.recv().ok()?];
    let mut texts = batch[0].rows.len();
    while texts < BATCH_TEXTS
        && let Ok(next) = waiting.try_recv()
    {
        texts += next.rows.len();
        batch.push(next);
    }
    batch.retain(|own| !own.reply.is_closed());
    Some(batch)
}

/// The requests are for one question. If they fail together, each is tried alone, so that a bad one fails only itself.
fn answer(mut batch: Vec<Waiting>, predict: &impl Fn(usize, &[Row]) -> Result<Vec<Prediction>>) {
    let counts: Vec<_> = batch.iter().map(|own| own.rows.len()).collect();
    let question = batch[0].question;
    let rows: Vec<_> = batch.iter_mut().flat_map(|own| std::mem::take(&mut own.rows)).collect();
    let together = (batch.len() > 1).then(|| predict(question, &rows).ok());
    let mut together = together.flatten().map(Vec::into_iter);
    let mut rest = &rows[..];
    for (own, count) in batch.into_iter().zip(counts) {
        let rows = rest.split_off(..count).expect("they were counted");
        let predictions = together.as_mut().map(|all| Ok(all.take(count).collect()));
        drop(own.reply.send(predictions.unwrap_or_else(|| predict(question, rows))));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn waiting_requests_share_a_batch_a_bad_one_fails_alone_and_a_full_queue_refuses() {
        let ((began, batches), (go, gate)) = (mpsc::channel(), mpsc::channel::<()>());
        let gate = Mutex::new(gate);
        let served = Served::of(Codebook::of_labels(["a", "b"].map(String::from)), "", 1, move |_, rows| {
            began.send(rows.len())?;
            let _ = gate.lock().unwrap().recv();
            anyhow::ensure!(rows.iter().all(|row| row.text != "bad"), "a bad text");
            Ok(rows
                .iter()
                .map(|row| Prediction { label: Some(row.text.clone()), ..Prediction::default() })
                .collect())
        });
        let ask = |text: &str, count| {
            let mut reply = Box::pin(served.predict(PredictRequest {
                texts: vec![text.into(); count],
                question: None,
                classifier: None,
            }));
            let at_once = reply.as_mut().now_or_never();
            (reply, at_once)
        };
        let first = ask("first", 1).0;
        assert_eq!(batches.recv(), Ok(1));
        let others = [("x", 2), ("bad", 1), ("y", 1_000), ("z", 1_000), ("u", 1), ("v", 2)]
            .map(|(text, count)| ask(text, count).0);
        let left = [(); 2].map(|()| ask("left", 1_000));
        assert!(left.iter().all(|own| own.1.is_none()));
        assert!(matches!(ask("late", 1_000).1, Some(Err(Error::Unavailable(_)))));
        drop((left, go));
        let mut labels = Vec::new();
        for reply in [first].into_iter().chain(others) {
            labels.push(
                reply.await.map_or("refused".into(), |all| {
                    format!("{} {}", all.len(), all[0].label.as_ref().unwrap())
                }),
            );
        }
        assert_eq!(labels, ["1 first", "2 x", "refused", "1000 y", "1000 z", "1 u", "2 v"]);
        assert_eq!(batches.try_iter().collect::<Vec<_>>(), [1_003, 2, 1, 1_000, 1_000, 3]);
    }
}
