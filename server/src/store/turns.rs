//! Workers' requests take turns at a project's lock. Those that wait together share one transaction,
//! and so one write to the disk. None is answered before that has been committed.

use std::any::Any;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, anyhow};
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use super::engine::PATIENCE;
use super::{Error, Lock, Result, Store, Time};

/// So that another replica, or the owner, does not wait long for the lock.
const MOST_TOGETHER: usize = 32;

type Reply = Box<dyn Any + Send>;
type Work = dyn for<'a> Fn(&'a mut Lock<'static>) -> BoxFuture<'a, Result<Reply>> + Send + Sync;

struct Turn {
    now: Time,
    work: Box<Work>,
    reply: oneshot::Sender<Result<Reply>>,
}

/// By project. Each has a task that serves it, and ends with it.
#[derive(Clone, Default)]
pub(super) struct Lines(Arc<Mutex<HashMap<i64, mpsc::UnboundedSender<Turn>>>>);

impl Lines {
    fn get(&self) -> MutexGuard<'_, HashMap<i64, mpsc::UnboundedSender<Turn>>> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Store {
    /// Does `work` under the lock, after the leases that have run out are freed. It may be undone and run again.
    pub(super) async fn in_turn<A: Send + Sync + 'static, T: Send + 'static>(
        &self,
        project: i64,
        now: Time,
        arguments: A,
        work: for<'a> fn(&'a mut Lock<'static>, &'a A, Time) -> BoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let (arguments, (reply, outcome)) = (Arc::new(arguments), oneshot::channel());
        let work: Box<Work> = Box::new(move |lock| {
            let arguments = arguments.clone();
            Box::pin(async move { Ok(Box::new(work(lock, &arguments, now).await?) as Reply) })
        });
        self.join_line(project, Turn { now, work, reply });
        let reply = outcome.await.context("the request's turn was lost")??;
        Ok(*reply.downcast().expect("it is what `work` gave"))
    }

    fn join_line(&self, project: i64, turn: Turn) {
        let mut lines = self.lines.get();
        let line = match lines.entry(project) {
            // It is closed only if its task has panicked.
            Entry::Occupied(line) if !line.get().is_closed() => line.into_mut(),
            entry => {
                let (line, turns) = mpsc::unbounded_channel();
                tokio::spawn(self.clone().serve_line(project, turns));
                entry.insert_entry(line).into_mut()
            }
        };
        // If this fails, its caller sees the reply's channel close.
        let _ = line.send(turn);
    }

    async fn serve_line(self, project: i64, mut line: mpsc::UnboundedReceiver<Turn>) {
        let (mut turns, mut most) = (Vec::new(), MOST_TOGETHER);
        loop {
            {
                let mut lines = self.lines.get();
                if turns.is_empty() && line.is_empty() {
                    lines.remove(&project);
                    return;
                }
            }
            let lock = unless_silent(self.lock(project)).await.flatten();
            turns.extend(std::iter::from_fn(|| line.try_recv().ok()).take(MOST_TOGETHER - turns.len()));
            let together = &turns[..turns.len().min(std::mem::replace(&mut most, MOST_TOGETHER))];
            let replies = match unless_silent(sit(lock, together)).await {
                Ok(Ok(replies)) => replies,
                Ok(Err((0, error))) | Err(error) => vec![Err(error)],
                // All is undone. Those before it go again without it, and then it goes first.
                Ok(Err((failed, _))) => {
                    most = failed;
                    continue;
                }
            };
            for (turn, reply) in turns.drain(..replies.len()).zip(replies) {
                // The client may have gone.
                let _ = turn.reply.send(reply);
            }
        }
    }
}

/// A database that has vanished closes no socket, and would hold up the line for ever.
async fn unless_silent<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::time::timeout(2 * PATIENCE, work).await.context("the database does not answer")?)
}

/// A reply for each, or else the place and the error of the first that failed.
async fn sit(lock: Result<Lock<'static>>, turns: &[Turn]) -> Result<Vec<Result<Reply>>, (usize, Error)> {
    let mut lock = lock.map_err(|error| (0, error))?;
    lock.expire(turns[0].now).await.map_err(|error| (0, error))?;
    let mut replies = Vec::new();
    for (place, turn) in turns.iter().enumerate() {
        replies.push(Ok((turn.work)(&mut lock).await.map_err(|error| (place, error))?));
    }
    Ok(match lock.commit().await {
        Ok(()) => replies,
        Err(error) => turns.iter().map(|_| Err(anyhow!("{error}").into())).collect(),
    })
}
