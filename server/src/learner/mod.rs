//! The model in the loop. It chooses texts, finds passages, and has answers for the owner to review.
//!
//! A [`Supervisor`] gives each project that needs one a [`Session`], which keeps a process up to date with the database.
//! Only the session writes: the queue's order, and its replies to what any replica has [`ask`]ed.

mod answers;
mod live;
mod pool;
mod process;
mod session;
mod supervisor;

use std::time::{Duration, Instant};

pub use answers::Answered;
pub use live::live_view;
pub use process::{Request, Setup, serve};
use r2a_learn::active::Key;
use r2a_shared::api::{LearnerState, LearnerStatus, ReviewKind};
use r2a_store::{Project, Result, Store, Time};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use session::Session;
pub use supervisor::Supervisor;

/// How many texts are offered for review at a time.
pub const TO_REVIEW: usize = 5;

const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(40);

/// What a replica asks. Questions and labels are places in the codebook.
#[derive(Serialize, Deserialize)]
pub enum Ask {
    /// Gives a `LiveAccuracy`.
    Accuracy { question: usize },
    /// Gives keys, each with a span.
    Search { phrases: Vec<String> },
    /// Gives `Guess`es.
    Review { kind: ReviewKind, question: usize, label: Option<usize>, passed: Vec<Key> },
}

/// With the project's `study_change`, which tells whether the places still mean the same.
type Asked = (i64, Ask);

/// Starts the project's model if it is not running. There is no reply if that takes long, and then the caller can ask again.
pub async fn ask<T: DeserializeOwned>(
    store: &Store,
    project: &Project,
    ask: Ask,
) -> Result<(LearnerStatus, Option<T>)> {
    if project.work_items == 0 {
        return Ok((LearnerStatus::default(), None));
    }
    let asked: Asked = (project.study_change, ask);
    let id = store.ask_learner(project.id, &serde_json::to_string(&asked)?, Time::now()).await?;
    let start = Instant::now();
    loop {
        tokio::time::sleep(POLL).await;
        let reply = store.learner_reply(&id).await?;
        let status = store.learner_status(project.id, Time::now()).await?;
        // Long enough for a supervisor to see that it is wanted again.
        let patience = if status.state == LearnerState::Failed { 2 * supervisor::POLL } else { PATIENCE };
        if reply.is_some() || start.elapsed() > patience {
            store.end_learner_request(&id).await?;
            return Ok((status, serde_json::from_str(reply.as_deref().unwrap_or("null"))?));
        }
    }
}
