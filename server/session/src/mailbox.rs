//! A session's mailbox: one thread that takes jobs in the order they were sent.
//!
//! Every read and write of the session's log is such a job. So a log that another process keeps locked holds up this
//! session alone, and never the runtime's workers or the message loop.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::task::{Context, Poll};
use std::time::Instant;

use tokio::sync::oneshot;

use crate::owner::Owner;
use crate::{Error, Result};

type Job = Box<dyn FnOnce(&mut Owner) + Send>;

/// The thread ends when this is dropped and the jobs already sent are done.
pub(crate) struct Mailbox(mpsc::Sender<Job>);

/// The result of a job that is already in the mailbox. Await it, or call [`Pending::wait`] on a thread that may block.
#[must_use = "the job runs either way, but its error would be lost"]
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl Mailbox {
    pub fn start(owner: Owner) -> Result<Self> {
        let (sender, jobs) = mpsc::channel();
        let thread = std::thread::Builder::new().name("mailbox".to_owned());
        thread
            .spawn(move || take_jobs(owner, &jobs))
            .map_err(|error| Error::failed(format!("Cannot start a thread for the session: {error}.")))?;
        Ok(Self(sender))
    }

    /// Listeners hear of what the job changed before its result is given.
    pub fn send<T: Send + 'static>(&self, job: impl FnOnce(&mut Owner) -> Result<T> + Send + 'static) -> Pending<T> {
        let (reply, result) = oneshot::channel();
        self.post(move |owner| {
            let result = job(owner);
            owner.publish();
            // The sender may have stopped waiting.
            _ = reply.send(result);
        });
        Pending(result)
    }

    /// For a job with no result.
    pub fn post(&self, job: impl FnOnce(&mut Owner) + Send + 'static) {
        // The thread outlives this sender, since it catches every panic.
        _ = self.0.send(Box::new(job));
    }
}

fn take_jobs(mut owner: Owner, jobs: &Receiver<Job>) {
    while let Some(job) = next_job(jobs, owner.draft_due()) {
        let step = || {
            job(&mut owner);
            owner.publish();
        };
        if catch_unwind(AssertUnwindSafe(step)).is_err() {
            tracing::error!("a job in the mailbox of session {} panicked", owner.stored.id());
        }
    }
}

/// At `due`, an empty job stands in, so that batched text is published even if nothing else happens.
fn next_job(jobs: &Receiver<Job>, due: Option<Instant>) -> Option<Job> {
    let Some(due) = due else { return jobs.recv().ok() };
    match jobs.recv_timeout(due.saturating_duration_since(Instant::now())) {
        Ok(job) => Some(job),
        Err(RecvTimeoutError::Timeout) => Some(Box::new(|_| {})),
        Err(RecvTimeoutError::Disconnected) => None,
    }
}

/// A job gives no result only if it panicked.
fn lost() -> Error {
    Error::Panic("a change to the session stopped halfway".to_owned())
}

impl<T> Pending<T> {
    /// Blocks this thread. It panics on one of the runtime's workers, where the result must be awaited.
    pub fn wait(self) -> Result<T> {
        self.0.blocking_recv().unwrap_or_else(|_| Err(lost()))
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        Pin::new(&mut self.0).poll(context).map(|result| result.unwrap_or_else(|_| Err(lost())))
    }
}
