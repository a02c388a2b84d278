//! Answers the predict route, on one thread: a queue keeps a burst of requests from crowding out the annotators'.

use std::sync::mpsc;

use anyhow::Context;
use r2a_learn::{Classifier, Runtime};
use r2a_shared::api::Prediction;
use r2a_store::{Error, Result, Store};
use tokio::sync::oneshot;

struct Question {
    classifier: String,
    texts: Vec<String>,
    reply: oneshot::Sender<Result<Vec<Prediction>>>,
}

pub struct Predictor(mpsc::Sender<Question>);

impl Predictor {
    pub fn start(store: Store) -> Self {
        let ((sender, questions), runtime) = (mpsc::channel::<Question>(), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            let mut latest = None::<(String, Classifier)>;
            for Question { classifier, texts, reply } in
                questions.iter().filter(|question| !question.reply.is_closed())
            {
                let answer = || {
                    if latest.as_ref().is_none_or(|(id, _)| *id != classifier) {
                        let bytes = runtime.block_on(store.job_file(&classifier))?;
                        let fitted = Classifier::from_bytes(&bytes, &Runtime::cpu());
                        let fitted = fitted.context("cannot use the classifier").map_err(Error::invalid)?;
                        latest = Some((classifier, fitted));
                    }
                    let (_, fitted) = latest.as_ref().expect("it was just read");
                    fitted.predict(&texts).map_err(Error::invalid)
                };
                // The client may have gone.
                let _ = reply.send(answer());
            }
        });
        Self(sender)
    }

    /// `classifier` is the id of the job that made it.
    pub async fn predict(&self, classifier: String, texts: Vec<String>) -> Result<Vec<Prediction>> {
        let (reply, answer) = oneshot::channel();
        self.0.send(Question { classifier, texts, reply }).ok().context("the predictor has stopped")?;
        answer.await.context("the predictor has stopped")?
    }
}
