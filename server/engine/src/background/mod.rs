//! Sessions that run on when their window has closed.

mod alone;
mod notify;
mod orders;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use alone::{stop_all_but_background, wait_for_a_window};
pub use orders::give;
pub(crate) use orders::listen;
use tine_protocol::TaskStatus;
use tine_session::{Host, Result, Session};

use crate::{schedules, tasks};

/// How often a process that runs on looks whether its work is done.
const POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Allowed(AtomicBool);

/// Says that this process can outlive its window.
pub fn allow(host: &Host) {
    host.parts.get::<Allowed>().0.store(true, Ordering::Relaxed);
}

pub fn is_allowed(host: &Host) -> bool {
    host.parts.get::<Allowed>().0.load(Ordering::Relaxed)
}

/// Whether this process runs a turn or a task in the session.
pub fn has_work(session: &Session) -> bool {
    let view = session.view();
    view.runs_here || view.ongoing.own_tasks.iter().any(|task| task.state == TaskStatus::Running)
}

pub fn has_schedules(session: &Session) -> bool {
    !session.state().facts.work.schedules.is_empty()
}

/// Whether the session is in the background, or is a branch or subagent of one that is.
pub fn runs_on(session: &Session) -> bool {
    with_ancestors(session).iter().any(|session| session.view().ongoing.in_background)
}

/// The session, and its ancestors as far as this process has them open.
fn with_ancestors(session: &Session) -> Vec<Session> {
    let mut line = vec![session.clone()];
    while let Some(parent) = line.last().and_then(|last| session.client.opened(last.state().facts.parent.as_ref()?)) {
        // In a garbled log, two sessions may name each other.
        if line.iter().any(|known| known.id() == parent.id()) {
            break;
        }
        line.push(parent);
    }
    line
}

fn with_descendants(session: &Session) -> Vec<Session> {
    let mut open = session.client.sessions();
    open.retain(|other| with_ancestors(other).iter().any(|ancestor| ancestor.id() == session.id()));
    open
}

/// Puts the session in the background, where it stays until its work is done. `start` may give it that work.
pub async fn enter<T>(session: &Session, start: impl Future<Output = Result<T>>) -> Result<T> {
    if !session.set_in_background(true).await? {
        return start.await;
    }
    listen(session);
    // The keeper is spawned first, so that a request which is dropped cannot leave the session there for good.
    let (_starting, started) = tokio::sync::oneshot::channel::<()>();
    let kept = session.clone();
    session.host().tasks.spawn(async move {
        _ = started.await;
        kept.host().closing.run_until_cancelled(until_done(&kept)).await;
        tasks::end_script(&kept);
        if let Err(error) = kept.set_in_background(false).await {
            tracing::warn!("{error}");
        }
    });
    start.await
}

async fn until_done(session: &Session) {
    schedules::start_timer(session);
    let mut notifier = notify::Notifier::default();
    let mut was_quiet = false;
    while session.view().exists && session.view().ongoing.in_background {
        let group = with_descendants(session);
        let is_quiet = !has_schedules(session)
            && group.iter().all(|member| !member.view().runs_here && tasks::are_all_over(member));
        notifier.tell_news(session, &group).await;
        if tasks::is_at_limit(session) {
            return stop(session).await;
        }
        // One piece of work may end a moment before the next begins, so it takes a second look.
        if is_quiet && was_quiet {
            return;
        }
        was_quiet = is_quiet;
        tokio::time::sleep(POLL).await;
    }
}

/// Stops what this process does in the session, and takes it out of the background.
async fn stop(session: &Session) {
    tasks::stop_where(session, |_| true);
    if session.view().runs_here
        && let Err(error) = session.cancel().await
    {
        tracing::warn!("{error}");
    }
    if let Err(error) = session.set_in_background(false).await {
        tracing::warn!("{error}");
    }
}
