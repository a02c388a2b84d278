//! Annotators' requests queue for a project's lock. Those that wait together share one transaction,
//! and so one write to the disk. None is answered before that has been committed.

use std::any::Any;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, anyhow};
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use super::engine::LOCK_TIMEOUT;
use super::{Error, Lock, ProjectId, Result, Store, Time};

/// So that another replica, or the owner, does not wait long for the lock.
const MAX_GROUP: usize = 32;

type Reply = Box<dyn Any + Send>;
type Work = dyn for<'a> Fn(&'a mut Lock<'static>) -> BoxFuture<'a, Result<Reply>> + Send + Sync;

struct Write {
    now: Time,
    work: Box<Work>,
    reply: oneshot::Sender<Result<Reply>>,
}

/// By project. Each has a task that serves it, and ends with it.
#[derive(Clone, Default)]
pub(super) struct WriteQueues(Arc<Mutex<HashMap<ProjectId, mpsc::UnboundedSender<Write>>>>);

impl WriteQueues {
    fn get(&self) -> MutexGuard<'_, HashMap<ProjectId, mpsc::UnboundedSender<Write>>> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Store {
    /// Does `work` under the lock, after the leases that have run out are freed. It may be undone and run again.
    pub(super) async fn group_commit<A: Send + Sync + 'static, T: Send + 'static>(
        &self,
        project: ProjectId,
        now: Time,
        arguments: A,
        work: for<'a> fn(&'a mut Lock<'static>, &'a A, Time) -> BoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let (arguments, (reply, outcome)) = (Arc::new(arguments), oneshot::channel());
        let work: Box<Work> = Box::new(move |lock| {
            let arguments = arguments.clone();
            Box::pin(async move { Ok(Box::new(work(lock, &arguments, now).await?) as Reply) })
        });
        self.enqueue(project, Write { now, work, reply });
        let reply = outcome.await.context("the queued write was lost")??;
        Ok(*reply.downcast().expect("it is what `work` gave"))
    }

    fn enqueue(&self, project: ProjectId, write: Write) {
        let mut queues = self.queues.get();
        let queue = match queues.entry(project) {
            // It is closed only if its task has panicked.
            Entry::Occupied(queue) if !queue.get().is_closed() => queue.into_mut(),
            entry => {
                let (queue, writes) = mpsc::unbounded_channel();
                tokio::spawn(self.clone().serve_queue(project, writes));
                entry.insert_entry(queue).into_mut()
            }
        };
        // If this fails, its caller sees the reply's channel close.
        let _ = queue.send(write);
    }

    async fn serve_queue(self, project: ProjectId, mut queue: mpsc::UnboundedReceiver<Write>) {
        let mut writes = Vec::new();
        let mut most = MAX_GROUP;
        loop {
            {
                let mut queues = self.queues.get();
                if writes.is_empty() && queue.is_empty() {
                    queues.remove(&project);
                    return;
                }
            }
            let lock = with_timeout(self.lock(project)).await.flatten();
            writes.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_GROUP - writes.len()));
            let together = &writes[..writes.len().min(std::mem::replace(&mut most, MAX_GROUP))];
            let replies = match with_timeout(commit_together(lock, together)).await {
                Ok(Ok(replies)) => replies,
                Ok(Err((0, error))) | Err(error) => vec![Err(error)],
                // All is undone. Those before it go again without it, and then it goes first.
                Ok(Err((failed, _))) => {
                    most = failed;
                    continue;
                }
            };
            for (write, reply) in writes.drain(..replies.len()).zip(replies) {
                // The client may have gone.
                let _ = write.reply.send(reply);
            }
        }
    }
}

/// A database that has vanished closes no socket, and would hold up the queue for ever.
async fn with_timeout<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::time::timeout(2 * LOCK_TIMEOUT, work).await.context("the database does not answer")?)
}

/// A reply for each, or else the place and the error of the first that failed.
async fn commit_together(
    lock: Result<Lock<'static>>,
    writes: &[Write],
) -> Result<Vec<Result<Reply>>, (usize, Error)> {
    let mut lock = lock.map_err(|error| (0, error))?;
    lock.expire(writes[0].now).await.map_err(|error| (0, error))?;
    let mut replies = Vec::new();
    for (place, write) in writes.iter().enumerate() {
        replies.push(Ok((write.work)(&mut lock).await.map_err(|error| (place, error))?));
    }
    Ok(match lock.commit().await {
        Ok(()) => replies,
        Err(error) => writes.iter().map(|_| Err(anyhow!("{error}").into())).collect(),
    })
}
