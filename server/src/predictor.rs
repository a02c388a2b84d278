//! Answers the predict route, on one thread: a queue keeps a burst of requests from crowding out the workers'.

use std::sync::mpsc;

use anyhow::Context;
use r2a_shared::api::Prediction;
use tokio::sync::oneshot;

use crate::data::{Place, Row};
use crate::device::DeviceChoice;
use crate::learn::progress::Silent;
use crate::learn::target::Fitted;
use crate::pretrained::Shelf;
use crate::store::{Error, Result, Store};

struct Question {
    classifier: String,
    texts: Vec<String>,
    reply: oneshot::Sender<Result<Vec<Prediction>>>,
}

pub struct Predictor(mpsc::Sender<Question>);

impl Predictor {
    pub fn start(store: Store) -> anyhow::Result<Self> {
        let ((sender, questions), runtime) = (mpsc::channel::<Question>(), tokio::runtime::Handle::current());
        let compute = DeviceChoice::Cpu.open()?;
        std::thread::spawn(move || {
            let mut latest = None::<(String, Fitted)>;
            for Question { classifier, texts, reply } in
                questions.iter().filter(|question| !question.reply.is_closed())
            {
                let answer = || {
                    if latest.as_ref().is_none_or(|(id, _)| *id != classifier) {
                        let bytes = runtime.block_on(store.job_file(&classifier))?;
                        let fitted = Fitted::from_bytes(&bytes, &Shelf::new(&compute.device), &Silent);
                        let fitted = fitted.context("cannot use the classifier").map_err(Error::invalid)?;
                        latest = Some((classifier, fitted));
                    }
                    let place =
                        |number| Place { file: std::path::Path::new("texts").into(), unit: "entry", number };
                    let rows: Vec<_> = texts
                        .into_iter()
                        .zip(1..)
                        .map(|(text, number)| Row::new(&place(number), text))
                        .collect();
                    let (_, fitted) = latest.as_ref().expect("it was just read");
                    fitted.predict_rows(&rows, compute.capacity).map_err(Error::invalid)
                };
                // The client may have gone.
                let _ = reply.send(answer());
            }
        });
        Ok(Self(sender))
    }

    /// `classifier` is the id of the job that made it.
    pub async fn predict(&self, classifier: String, texts: Vec<String>) -> Result<Vec<Prediction>> {
        let (reply, answer) = oneshot::channel();
        self.0.send(Question { classifier, texts, reply }).ok().context("the predictor has stopped")?;
        answer.await.context("the predictor has stopped")?
    }
}
