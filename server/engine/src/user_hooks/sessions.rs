//! `SessionStart` and `SessionEnd` hooks.

use std::sync::Mutex;
use std::time::Duration;

use tine_config::{Hook, HookEvent};

use tine_session::{Error, Result, Session, lock};
use tine_tools::hooks::Event;
use tokio::task::AbortHandle;
use tokio_util::task::TaskTracker;

use super::runner::{Background, Runner, show};
use crate::Turn;
use crate::subagents::is_subagent;
use crate::turn_hooks::Leaving;

/// What hooks in the background get to finish in when their session ends.
const CLOSING: Duration = Duration::from_millis(1500);

/// `SessionStart` hooks run from the moment a session is opened. Its first request waits for them.
#[derive(Default)]
pub struct Start {
    started: Mutex<Option<Started>>,
    running: TaskTracker,
}

struct Started {
    source: &'static str,
    /// More may follow, when the user trusts the folder.
    hooks: Vec<Hook>,
    tasks: Vec<AbortHandle>,
}

impl Start {
    pub(super) async fn finished(&self) {
        self.running.close();
        self.running.wait().await;
    }
}

fn source(session: &Session) -> &'static str {
    let state = session.state();
    match (&state.facts.parent, &state.facts.previous) {
        (Some(_), _) if state.facts.spent.is_empty() => "fork",
        _ if state.carried.prompts > 0 => "resume",
        (_, Some(_)) => "clear",
        _ => "startup",
    }
}

pub fn start(session: &Session) -> Result<()> {
    if is_subagent(session) {
        return Ok(());
    }
    let start = session.part::<Start>();
    let runner = Runner::of(session, HookEvent::SessionStart)?;
    let source = source(session);
    let mut started = lock(&start.started);
    let started = started.get_or_insert_with(|| Started { source, hooks: Vec::new(), tasks: Vec::new() });
    let Some(mut runner) = runner else { return Ok(()) };
    runner.hooks.retain(|hook| !started.hooks.contains(hook));
    if !runner.hooks.is_empty() {
        started.hooks.extend_from_slice(&runner.hooks);
        let event = Event::SessionStart { source: started.source };
        started.tasks.push(start.running.spawn(async move { runner.run_late(event).await }).abort_handle());
    }
    Ok(())
}

/// Stopping the turn stops them too, so that one which hangs holds up no later turn.
pub async fn await_start(turn: &Turn) -> Result<()> {
    let start = turn.session.part::<Start>();
    if start.running.is_empty() {
        return Ok(());
    }
    turn.session.set_activity("Running SessionStart hooks…");
    let finished = turn.cancel.run_until_cancelled(start.finished()).await;
    turn.session.set_activity("");
    lock(&start.started).iter().flat_map(|started| &started.tasks).for_each(AbortHandle::abort);
    finished.ok_or(Error::Cancelled)
}

/// The user has left the session, for this reason.
pub async fn end(session: &Session, reason: Leaving) {
    let reason = match reason {
        Leaving::Clear => "clear",
        Leaving::Resume => "resume",
        Leaving::Other => "other",
    };
    let Some(started) = lock(&session.part::<Start>().started).take() else { return };
    started.tasks.iter().for_each(AbortHandle::abort);
    let ended = async {
        let Some(runner) = Runner::of(session, HookEvent::SessionEnd)? else { return Ok(()) };
        let verdict = runner.run(Event::SessionEnd { reason }).await;
        // No pane is left to show them in.
        verdict.faults.iter().for_each(|fault| tracing::warn!("{fault}"));
        show(session, &verdict).await
    };
    ended.await.unwrap_or_else(|error| tracing::warn!("{error}"));
    let background = session.part::<Background>().running.clone();
    background.close();
    if session.host().closing.is_cancelled() && tokio::time::timeout(CLOSING, background.wait()).await.is_err() {
        tracing::debug!("async hooks are still running, and end with Tine");
    }
}
