//! Everything that needs a session's turn lock runs under the supervisor.
//!
//! It runs the work in a task of its own, so that a request which is dropped cannot stop it halfway. However the work
//! ends, even in a panic, it then releases the lock and starts a turn for the prompts that were queued meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tine_session::{Client, Error, Hold, Pending, Result, Session};
use tine_store::Writer;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::turn::{self, Report, Turn};
use crate::turn_hooks::{HOOKS, Leaving};

/// How long turns get to store their last records when the process ends.
const SHUTDOWN: Duration = Duration::from_secs(5);

/// Work that has the turn lock. It goes on whether or not this is awaited.
pub struct Running<T>(JoinHandle<Result<T>>);

impl<T> Running<T> {
    /// Waits until the work is done and the lock is released.
    pub async fn finished(self) -> Result<T> {
        self.0.await?
    }
}

/// Tries the turn lock and runs `opening`, which learns whether it was free, as one step. If it was, a turn starts.
///
/// `cancel` comes from [`Session::stop_token`]. With a `parent` the turn is a subagent's: its approvals, changes and
/// cost go to the parent's session.
pub async fn start_turn(
    session: &Session,
    cancel: CancellationToken,
    parent: Option<Arc<Turn>>,
    opening: impl FnOnce(&mut Writer<'_>, bool) -> Result<()> + Send + 'static,
) -> Result<Option<Running<Report>>> {
    start(session, session.try_hold(cancel, opening), |hold| turn::run(hold, parent)).await
}

/// Starts `work` with the turn lock, or fails with [`Error::Busy`].
pub async fn start_with_lock<T, F>(
    session: &Session,
    work: impl FnOnce(Hold) -> F + Send + 'static,
) -> Result<Running<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    start(session, try_hold(session), work).await?.ok_or(Error::Busy)
}

/// The same, and waits for its result.
pub async fn with_lock<T, F>(session: &Session, work: impl FnOnce(Hold) -> F + Send + 'static) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    start_with_lock(session, work).await?.finished().await
}

/// The same on a thread that may block. Nothing drops such a thread's work, so it needs no task.
pub fn with_lock_blocking<T>(session: &Session, work: impl FnOnce(&Hold) -> Result<T>) -> Result<T> {
    let hold = try_hold(session).wait()?.ok_or(Error::Busy)?;
    let result = catch_unwind(AssertUnwindSafe(|| work(&hold))).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
    show_panic(session, &result);
    go_on(session, hold.release().wait());
    result
}

fn try_hold(session: &Session) -> Pending<Option<Hold>> {
    session.try_hold(session.stop_token(), |_, _| Ok(()))
}

async fn start<T, F>(
    session: &Session,
    taken: Pending<Option<Hold>>,
    work: impl FnOnce(Hold) -> F + Send + 'static,
) -> Result<Option<Running<T>>>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let starting = async move { Ok(taken.await?.map(|hold| supervise(hold, work))) };
    session.host().tasks.spawn(starting).await?
}

fn supervise<T, F>(hold: Hold, work: impl FnOnce(Hold) -> F + Send + 'static) -> Running<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let session = hold.session.clone();
    crate::background::listen(&session);
    let tasks = session.host().tasks.clone();
    Running(tasks.spawn(async move {
        let lent = hold.clone();
        let result = tokio::spawn(async move { work(lent).await }).await.unwrap_or_else(|panic| Err(panic.into()));
        show_panic(&session, &result);
        go_on(&session, hold.release().await);
        result
    }))
}

fn show_panic<T>(session: &Session, result: &Result<T>) {
    if let Err(panic @ Error::Panic(_)) = result {
        session.show_error(panic);
    }
}

fn go_on(session: &Session, released: Result<Option<Hold>>) {
    match released {
        Ok(Some(next)) => _ = supervise(next, |hold| turn::run(hold, None)),
        Ok(None) => {}
        // The work has just deleted the session.
        Err(_) if !session.view().exists => {}
        // The lock is free even so, and whoever takes it next closes what was left open.
        Err(error) => tracing::warn!("cannot end the turn in session {}: {error}", session.id()),
    }
}

/// Stops every turn and command of the process, and waits until their last records are stored.
pub async fn shut_down(client: &Arc<Client>) {
    let host = &client.host;
    let sessions = client.sessions();
    host.closing.cancel();
    host.tasks.close();
    if tokio::time::timeout(SHUTDOWN, host.tasks.wait()).await.is_err() {
        tracing::warn!("a turn did not stop in time");
    }
    futures::future::join_all(sessions.iter().map(|session| leave(session, Leaving::Other))).await;
    host.remove_scratch();
}

/// The user has left the session.
pub async fn leave(session: &Session, reason: Leaving) {
    for hook in HOOKS {
        hook.on_leave(session, reason).await;
    }
}

/// A client has begun to follow the session.
pub fn on_follow(session: &Session) {
    for hook in HOOKS {
        hook.on_follow(session);
    }
}

#[cfg(test)]
mod tests {
    use tine_config::{Env, Home, Launch};
    use tine_protocol::Status;
    use tine_session::{Event, Host, TurnOptions, blocking};
    use tine_store::record::Record;

    use super::*;

    /// One session, as each of two clients of one host has opened it.
    async fn two_clients(folder: &std::path::Path) -> (Session, Session) {
        let host = Host::in_home(Home::under(folder, Env::default()).unwrap(), Launch::default(), true);
        let script = Client::script(host.clone(), TurnOptions::default());
        let editor = Client::interactive(host, TurnOptions::default(), None);
        let facts = script.facts(folder);
        let first = blocking(move || script.create(facts)).await.unwrap();
        let second = editor.opened(first.id()).unwrap();
        (first, second)
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_panic_becomes_an_error_that_every_client_hears_and_frees_the_lock() {
        let folder = tempfile::tempdir().unwrap();
        let (script, editor) = two_clients(folder.path()).await;
        assert!(!script.client.can_ask() && editor.client.can_ask());
        let listeners = [script.subscribe(), editor.subscribe()];

        let result: Result<()> = with_lock(&script, |_| async { panic!("out of cheese") }).await;

        assert!(matches!(result, Err(Error::Panic(_))));
        for mut events in listeners {
            let shown = std::iter::from_fn(|| events.try_recv().ok()).any(|event| {
                let Event::Appended(entry) = event else { return false };
                matches!(&entry.record, Record::Notice(notice) if notice.error && notice.text.contains("out of cheese"))
            });
            assert!(shown);
        }
        assert_eq!(editor.view().status(), Status::Idle);
        with_lock(&editor, |_| async { Ok(()) }).await.unwrap();
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_mailbox_goes_on_after_a_job_panics() {
        let folder = tempfile::tempdir().unwrap();
        let (session, _) = two_clients(folder.path()).await;
        let result: Result<()> = session.write(|_| panic!("out of cheese")).await;
        assert!(matches!(result, Err(Error::Panic(_))));
        session.notice("Still here.").await.unwrap();
    }
}
