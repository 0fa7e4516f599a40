//! Hooks at the end of a turn, around a compaction, and when the user is wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tine_config::HookEvent;
use tine_session::{Error, Result, Session, lock, text};
use tine_tools::hooks::{Ending, Event};

use super::runner::{Background, Runner, note};
use crate::Turn;
use crate::turn_hooks::Trigger;

/// How often hooks can keep one turn going.
const MAX_PROLONGED: u32 = 8;

/// How often they have.
#[derive(Default)]
struct Prolonged(AtomicU32);

/// True if a hook wants the turn to go on.
pub async fn on_stop(turn: &Turn) -> Result<bool> {
    let kind = if turn.parent.is_some() { HookEvent::SubagentStop } else { HookEvent::Stop };
    let Some(runner) = Runner::in_turn(turn, kind)? else { return Ok(false) };
    let (prolonged, answer) = (turn.part::<Prolonged>().0.load(Ordering::Relaxed), lock(&turn.report).answer.clone());
    let ending = Ending { stop_hook_active: prolonged > 0, last_assistant_message: &answer };
    let event = match kind {
        HookEvent::Stop => Event::Stop(ending),
        _ => Event::SubagentStop { ending, agent_transcript_path: &runner.origin.transcript_path },
    };
    let verdict = runner.run_in(turn, event).await?;
    let shown = |said: &str, reason: &str| format!("A {kind:?} hook {said}:\n\n{}", text::block("text", reason));
    match (verdict.halt, verdict.block) {
        (Some(reason), _) => turn.root().notice(shown("ended the turn", &reason)).await?,
        (None, None) => {}
        (None, Some(reason)) if prolonged >= MAX_PROLONGED => {
            let said = format!("kept the turn going {MAX_PROLONGED} times, which is the most it can. It still says");
            turn.root().notice(shown(&said, &reason)).await?;
        }
        (None, Some(reason)) => {
            turn.part::<Prolonged>().0.fetch_add(1, Ordering::Relaxed);
            let said = note(kind, format!("The user's {kind:?} hook says that you are not done:\n{reason}"));
            turn.session.tell(said.shown(shown("keeps the turn going", &reason))).await?;
            return Ok(true);
        }
    }
    Ok(false)
}

fn trigger_name(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::Automatic => "auto",
        Trigger::User => "manual",
    }
}

/// An error blocks the compaction.
pub async fn before_compact(turn: &Arc<Turn>, trigger: Trigger, focus: Option<&str>) -> Result<()> {
    let Some(runner) = Runner::in_turn(turn, HookEvent::PreCompact)? else { return Ok(()) };
    let event = Event::PreCompact { trigger: trigger_name(trigger), custom_instructions: focus.unwrap_or_default() };
    let verdict = runner.run_in(turn, event).await?;
    let refusal = |reason| Err(Error::failed(format!("A PreCompact hook refused the compaction: {reason}")));
    verdict.block.or(verdict.halt).map_or(Ok(()), refusal)
}

pub async fn after_compact(turn: &Arc<Turn>, trigger: Trigger, summary: &str) -> Result<()> {
    let compacted = Event::PostCompact { trigger: trigger_name(trigger), compact_summary: summary };
    let restarted = turn.parent.is_none().then_some(Event::SessionStart { source: "compact" });
    for event in [compacted].into_iter().chain(restarted) {
        if let Some(runner) = Runner::in_turn(turn, event.kind())? {
            runner.run_in(turn, event).await?;
        }
    }
    Ok(())
}

/// Does not wait.
pub fn notify(session: &Session, kind: &str, message: &str) {
    match Runner::of(session, HookEvent::Notification) {
        Ok(None) => {}
        Ok(Some(runner)) => {
            let (kind, message) = (kind.to_owned(), message.to_owned());
            session.part::<Background>().running.spawn(async move {
                runner
                    .run_late(Event::Notification { notification_type: &kind, message: &message, title: "Tine" })
                    .await;
            });
        }
        Err(error) => tracing::warn!("cannot run the Notification hooks: {error}"),
    }
}
