//! Starts a session for each project that needs its model, and ends it once that has long been idle.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use r2a_store::{Error, LearnerClaim, Store, Time};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Session, Setup};
use crate::advice::explain;
use crate::jobs::VectorFolders;

pub const POLL: Duration = Duration::from_millis(500);
/// Each holds its models and its texts' vectors in memory.
const MAX_SESSIONS: usize = 4;
const STEP: Duration = Duration::from_millis(100);
const BEAT: Duration = Duration::from_secs(3);
const IDLE: Duration = Duration::from_secs(15 * 60);
/// While another project waits for its turn.
const IDLE_WHEN_CROWDED: Duration = Duration::from_secs(2);

pub struct Supervisor {
    pub store: Store,
    pub pretrained: Vec<String>,
    pub vectors: VectorFolders,
    pub stopping: CancellationToken,
}

impl Supervisor {
    pub fn start(self) -> JoinHandle<()> {
        let supervisor = Arc::new(self);
        let is_crowded = Arc::new(AtomicBool::new(false));
        tokio::spawn(async move {
            let mut sessions = JoinSet::new();
            while timeout(POLL, supervisor.stopping.cancelled()).await.is_err() {
                while sessions.try_join_next().is_some() {}
                match supervisor.claim(sessions.len() < MAX_SESSIONS, &is_crowded).await {
                    Ok(Some(claim)) => {
                        let (supervisor, is_crowded) = (supervisor.clone(), is_crowded.clone());
                        let runtime = tokio::runtime::Handle::current();
                        // On a thread of its own, since it waits for its process between its queries.
                        sessions.spawn_blocking(move || {
                            runtime.block_on(supervisor.supervise(claim, &is_crowded))
                        });
                    }
                    Ok(None) => {}
                    Err(error) => {
                        tracing::error!("cannot tell which projects need their model: {error}");
                        let _ = timeout(10 * POLL, supervisor.stopping.cancelled()).await;
                    }
                }
            }
            while sessions.join_next().await.is_some() {}
        })
    }

    async fn claim(
        &self,
        has_room: bool,
        is_crowded: &AtomicBool,
    ) -> r2a_store::Result<Option<LearnerClaim>> {
        let wanted = self.store.wanted_learner(Time::now()).await?;
        is_crowded.store(wanted.is_some() && !has_room, Ordering::Relaxed);
        match wanted.filter(|_| has_room) {
            Some(project) => self.store.claim_learner(project, Time::now()).await,
            None => Ok(None),
        }
    }

    async fn supervise(&self, claim: LearnerClaim, is_crowded: &AtomicBool) {
        let lost = self.stopping.child_token();
        let heartbeats = tokio::spawn(keep(self.store.clone(), claim.clone(), lost.clone()));
        let outcome = self.run(&claim, &lost, is_crowded).await;
        // The signal that stops this process may have reached the model's first.
        let is_lost = outcome.is_err() && timeout(POLL, lost.cancelled()).await.is_ok();
        lost.cancel();
        let _ = heartbeats.await;
        self.vectors.mark_unchecked(claim.project);
        let ended = match outcome {
            Ok(seen) => self.store.release_learner(&claim, seen).await,
            Err(cause)
                if is_lost
                    || matches!(
                        cause.downcast_ref(),
                        Some(Error::Database(_) | Error::NotFound(_) | Error::Unavailable(_))
                    ) =>
            {
                self.store.release_learner(&claim, None).await
            }
            Err(cause) => {
                let cause = explain(&cause);
                tracing::warn!("a project's model failed: {cause}");
                self.store.fail_learner(&claim, &cause, Time::now()).await
            }
        };
        if let Err(error) = ended {
            tracing::error!("cannot record that a project's model has stopped: {error}");
        }
    }

    /// If it ends for having nothing to do, it gives the project's change.
    async fn run(
        &self,
        claim: &LearnerClaim,
        lost: &CancellationToken,
        is_crowded: &AtomicBool,
    ) -> Result<Option<i64>> {
        let setup =
            Setup { pretrained: self.pretrained.clone(), vectors: self.vectors.prepare(claim.project).ok() };
        let mut session = Session::start(self.store.clone(), claim.clone(), setup, lost.clone()).await?;
        let first_texts = session.project.work_items;
        let mut busy = Instant::now();
        // Its models were chosen for the texts that there were.
        while !lost.is_cancelled() && session.project.work_items <= 2 * first_texts {
            let text_changes = session.project.text_changes;
            let idle = if is_crowded.load(Ordering::Relaxed) { IDLE_WHEN_CROWDED } else { IDLE };
            if session.step().await? {
                busy = Instant::now();
            } else if busy.elapsed() > idle {
                return Ok(Some(session.project.change));
            } else {
                tokio::time::sleep(STEP).await;
            }
            // It may have stored the vectors of a text that had just been removed.
            if session.project.text_changes != text_changes {
                self.vectors.mark_unchecked(claim.project);
            }
        }
        Ok(None)
    }
}

/// Renews the claim until `lost` is cancelled, and cancels that if the claim has gone.
async fn keep(store: Store, claim: LearnerClaim, lost: CancellationToken) {
    while timeout(BEAT, lost.cancelled()).await.is_err() {
        if let Ok(false) = store.keep_learner(&claim, Time::now()).await {
            lost.cancel();
        }
    }
}
