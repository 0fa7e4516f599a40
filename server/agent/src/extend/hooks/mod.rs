//! Running the user's hooks in a session, and putting what they say in its log.

pub mod calls;
pub mod command;
pub mod prompts;
pub mod sessions;
pub mod turns;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

use tine_config::{Config, Hook, HookEvent};
use tine_store::record::{Note, Topic};
use tine_tools::hooks::{Batch, Event, Origin, Verdict};
use tokio_util::task::TaskTracker;

use crate::{Error, Result, Session, Turn, lock, text, work};

#[derive(Default)]
pub struct SessionState {
    start: sessions::Start,
    unchecked: prompts::Unchecked,
    /// Hooks that no turn waits for.
    background: TaskTracker,
    /// What they said, until the next request.
    late: Mutex<Vec<(HookEvent, Verdict)>>,
}

#[derive(Default)]
pub struct TurnState {
    /// The settings that it began with. If trust lapses midway, as a `git switch` can make it, its guards stay.
    config: OnceLock<Arc<Config>>,
    /// Why a hook has ended the turn.
    halt: Mutex<Option<String>>,
    /// How often in a row a hook has kept it going.
    prolonged: AtomicU32,
}

/// The hooks of a session, ready for an event.
struct Runner {
    /// The session that hears from `async` hooks.
    session: Arc<Session>,
    hooks: Vec<Hook>,
    origin: Origin,
    tools: tine_tools::Workspace,
}

impl Runner {
    /// `None`, at no further cost, when there are no hooks for `event`.
    fn of(session: &Arc<Session>, event: HookEvent) -> Result<Option<Self>> {
        Self::with(session, &*session.config()?, event)
    }

    fn with(session: &Arc<Session>, config: &Config, event: HookEvent) -> Result<Option<Self>> {
        let hooks: Vec<_> = config.hooks.iter().filter(|hook| hook.event == event).cloned().collect();
        if hooks.is_empty() {
            return Ok(None);
        }
        let tools = session.tools()?;
        let origin = Origin {
            session_id: session.id.to_string(),
            transcript_path: session.log_path().unwrap_or_default(),
            cwd: config.folder.clone(),
            permission_mode: tools.policy.mode().name().to_owned(),
            ..Origin::default()
        };
        Ok(Some(Self { session: session.clone(), hooks, origin, tools }))
    }

    /// A subagent answers to the hooks of the session that it works for.
    fn in_turn(turn: &Turn, event: HookEvent) -> Result<Option<Self>> {
        let Some(mut runner) = Self::with(turn.root(), &*pin(turn)?, event)? else { return Ok(None) };
        runner.tools = turn.tools()?;
        runner.origin.cwd.clone_from(&runner.tools.folder);
        runner.origin.permission_mode = runner.tools.policy.mode().name().to_owned();
        if turn.parent.is_some() {
            runner.origin.agent_id = Some(turn.session.id.to_string());
            runner.origin.agent_type = work::agent_type(&turn.session);
        }
        Ok(Some(runner))
    }

    fn select<'a>(&'a self, event: Event<'a>) -> Batch<'a> {
        let covers = |rule: &str| {
            let call = event.tool();
            call.is_some_and(|call| self.tools.policy.rule_matches(rule, call.tool_name, call.tool_input, &self.tools))
        };
        Batch::select(&self.hooks, event, &self.origin, covers)
    }

    async fn run(&self, event: Event<'_>) -> Verdict {
        let (verdict, background) = self.select(event).run(&self.tools.environment).await;
        for hook in background {
            let (session, kind) = (self.session.clone(), event.kind());
            self.session.extend.background.spawn(async move {
                match hook.await {
                    Ok(verdict) => lock(&session.extend.late).push((kind, verdict)),
                    Err(error) => tracing::warn!("an async hook was lost: {error}"),
                }
            });
        }
        verdict
    }

    /// Runs them for the next request to hear of.
    async fn run_late(&self, event: Event<'_>) {
        let verdict = self.run(event).await;
        lock(&self.session.extend.late).push((event.kind(), verdict));
    }

    /// Runs them unless the turn is stopped, and stores their context and messages. The rest is for the caller.
    async fn run_in(&self, turn: &Turn, event: Event<'_>) -> Result<Verdict> {
        if let Some(status) = self.select(event).status() {
            turn.root().set_activity(text::line(&status, 100));
        }
        let verdict = turn.cancel.run_until_cancelled(self.run(event)).await;
        turn.root().set_activity("");
        let verdict = verdict.ok_or(Error::Cancelled)?;
        record(turn, event.kind(), &verdict)?;
        if let Some(reason) = &verdict.halt {
            halt(turn, reason);
        }
        Ok(verdict)
    }
}

/// The settings whose hooks hold for this turn and its subagents, fixed by the first call.
pub fn pin(turn: &Turn) -> Result<Arc<Config>> {
    if let Some(parent) = &turn.parent {
        return pin(parent);
    }
    let config = turn.config()?;
    Ok(turn.extend.config.get_or_init(|| config).clone())
}

fn note(event: HookEvent, text: impl Into<String>) -> Note {
    Note::new(Topic::Event, format!("{event:?} hook"), text)
}

fn context(event: HookEvent, verdict: &Verdict) -> impl Iterator<Item = Note> {
    verdict.context.iter().map(move |text| note(event, format!("The user's {event:?} hook says:\n{text}")))
}

fn show(session: &Session, verdict: &Verdict) -> Result<()> {
    verdict.faults.iter().for_each(|fault| session.show_error(&Error::failed(fault)));
    verdict.messages.iter().try_for_each(|message| session.notice(text::block("text", message)))
}

fn record(turn: &Turn, event: HookEvent, verdict: &Verdict) -> Result<()> {
    show(turn.root(), verdict)?;
    context(event, verdict).try_for_each(|note| turn.session.tell(note))
}

/// No further call or request is made, by this turn or those that it works for.
fn halt(turn: &Turn, reason: &str) {
    for turn in std::iter::successors(Some(turn), |turn| turn.parent.as_deref()) {
        lock(&turn.extend.halt).get_or_insert_with(|| format!("A hook stopped the turn: {reason}"));
    }
}

/// Stores what hooks have said in the background, and fails if one has ended the turn.
pub fn deliver(turn: &Turn) -> Result<()> {
    let late = std::mem::take(&mut *lock(&turn.session.extend.late));
    for (event, verdict) in late {
        record(turn, event, &verdict)?;
        if let (HookEvent::SessionStart, Some(reason)) = (event, &verdict.halt) {
            halt(turn, reason);
        }
    }
    lock(&turn.extend.halt).as_ref().map_or(Ok(()), |reason| Err(Error::failed(reason)))
}
