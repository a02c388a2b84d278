//! The process that holds a project's model. It reads a line of JSON for each request, and writes one for each reply.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use r2a_learn::Runtime;
use r2a_learn::active::{ActiveLearner, Key, Subject};
use r2a_learn::classifier::open_encoders;
use r2a_learn::device::DeviceChoice;
use r2a_learn::pretrained::Precision;
use r2a_learn::progress::Silent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::advice::explain;
use crate::child::{Child, lower_priority};

/// It reads texts for so long at a time, so that an answer need not wait for them all.
const READING_TIME: Duration = Duration::from_millis(700);

#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    /// As in `r2a fit`.
    pub pretrained: Vec<String>,
    /// A folder in which to keep the texts' vectors.
    pub vectors: Option<PathBuf>,
}

/// The first line: with some of the texts, which decide the default models.
type Start = (Setup, Vec<String>);

/// A call of the [`ActiveLearner`]'s method of that name.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Add(Vec<(Key, String)>),
    Remove(Vec<Key>),
    Read,
    Teach(Vec<Subject>),
    Choose { open: Vec<Key>, covered: Vec<Key>, count: usize },
    Search { phrases: Vec<String>, among: Vec<Key>, count: usize },
    Predictions { subject: usize, label: Option<usize>, among: Vec<Key>, count: usize },
    Doubts { subject: usize, label: Option<usize>, among: Vec<Key>, count: usize },
    CrossFit { subject: usize, sizes: Vec<usize>, keys: Vec<Key> },
    Scores { subject: usize, texts: Vec<String> },
    Vectors(Vec<String>),
}

/// The process, as its session sees it.
pub struct Process {
    child: Child,
    replies: Receiver<Vec<u8>>,
    stopping: CancellationToken,
}

impl Process {
    /// It may first have to download its models.
    pub fn start(setup: Setup, texts: Vec<String>, stopping: CancellationToken) -> Result<Self> {
        let mut child =
            Child::spawn(|command| command.arg("learner")).context("its process did not start")?;
        let mut process = Self { replies: child.lines(), child, stopping };
        let start: Start = (setup, texts);
        process.exchange::<()>(&start)?;
        Ok(process)
    }

    pub fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.exchange(&request)
    }

    fn exchange<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T> {
        // If it has ended, the channel says so.
        let _ = self.child.input().write_all((serde_json::to_string(request)? + "\n").as_bytes());
        while !self.stopping.is_cancelled() {
            match self.replies.recv_timeout(Duration::from_millis(100)) {
                Ok(line) => {
                    return serde_json::from_slice::<Result<T, String>>(&line)?
                        .map_err(|cause| anyhow!(cause));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("its process ended early ({}), perhaps for lack of memory", self.child.wait()?)
                }
            }
        }
        bail!("it was stopped")
    }
}

/// The process's own side.
pub fn serve() -> Result<()> {
    lower_priority();
    let mut lines = std::io::stdin().lines();
    let reply = |reply: Result<Value, String>| writeln!(std::io::stdout(), "{}", json!(reply));
    let mut learner = match open(serde_json::from_str(&lines.next().context("it was sent nothing")??)?) {
        Ok(learner) => learner,
        Err(cause) => return Ok(reply(Err(explain(&cause)))?),
    };
    reply(Ok(Value::Null))?;
    for line in lines {
        // The server has gone.
        if reply(Ok(perform(&mut learner, serde_json::from_str(&line?)?))).is_err() {
            break;
        }
    }
    Ok(())
}

/// On the CPU, which leaves a GPU's memory to the jobs.
fn open((setup, texts): Start) -> Result<ActiveLearner> {
    let runtime = Runtime::with_vector_cache(DeviceChoice::Cpu.open()?, &Silent, setup.vectors.as_deref())?;
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    open_encoders(&setup.pretrained, Precision::Int8, &texts, &runtime.encoder_cache, &Silent)
        .map(ActiveLearner::new)
}

fn perform(learner: &mut ActiveLearner, request: Request) -> Value {
    match request {
        Request::Add(texts) => json!(learner.add(texts)),
        Request::Remove(keys) => json!(learner.remove(&keys)),
        Request::Read => json!(learner.read(READING_TIME)),
        Request::Teach(subjects) => json!(learner.teach(subjects)),
        Request::Choose { open, covered, count } => json!(learner.choose(&open, &covered, count)),
        Request::Search { phrases, among, count } => json!(learner.search(&phrases, &among, count)),
        Request::Predictions { subject, label, among, count } => {
            json!(learner.predictions(subject, label, &among, count))
        }
        Request::Doubts { subject, label, among, count } => {
            json!(learner.doubts(subject, label, &among, count))
        }
        Request::CrossFit { subject, sizes, keys } => json!(learner.cross_fit(subject, &sizes, &keys)),
        Request::Scores { subject, texts } => json!(learner.scores(subject, &texts)),
        Request::Vectors(texts) => json!(learner.vectors(&texts)),
    }
}
