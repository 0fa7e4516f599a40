//! `UserPromptSubmit` hooks.

use std::sync::Mutex;
use std::time::Duration;

use tine_config::{Hook, HookEvent};
use tine_session::{Error, Result, Session, lock};
use tine_store::record::{Prompt, Record};
use tine_tools::hooks::{Event, Verdict};

use super::runner::{Runner, context, show};
use super::sessions::Start;
use crate::{Turn, subagents};

const EVENT: HookEvent = HookEvent::UserPromptSubmit;
/// No turn runs yet that the user could stop, so a prompt's hooks wait only this long for the `SessionStart` ones.
const START_PATIENCE: Duration = Duration::from_secs(30);

/// Prompts that were sent while the folder's own hooks were held back, each with the hooks that did see it.
#[derive(Default)]
struct Unchecked(Mutex<Vec<(String, Vec<Hook>)>>);

pub async fn check(session: &Session, prompt: &mut Prompt) -> Result<()> {
    if subagents::is_subagent(session) {
        return Ok(());
    }
    if let Some(runner) = Runner::of(session, EVENT)? {
        if tokio::time::timeout(START_PATIENCE, session.part::<Start>().finished()).await.is_err() {
            tracing::debug!("the SessionStart hooks are still running");
        }
        let verdict = runner.run(Event::UserPromptSubmit { prompt: &prompt.text }).await;
        show(session, &verdict).await?;
        admit(&verdict)?;
        prompt.attached.extend(context(EVENT, &verdict));
    }
    let config = session.config()?;
    if !config.trust.held_back().is_empty() {
        lock(&session.part::<Unchecked>().0).push((prompt.text.clone(), config.hooks.clone()));
    }
    Ok(())
}

/// Trust is asked about once a prompt is stored. The hooks that it lets in still see that prompt before the model does.
pub async fn check_again(turn: &Turn) -> Result<()> {
    let unchecked = std::mem::take(&mut *lock(&turn.session.part::<Unchecked>().0));
    let mut refusal = Ok(());
    for (typed, seen_by) in unchecked {
        let Some(mut runner) = Runner::in_turn(turn, EVENT)? else { break };
        runner.hooks.retain(|hook| !seen_by.contains(hook));
        let checked = runner.run_in(turn, Event::UserPromptSubmit { prompt: &typed }).await;
        if let Err(error) = checked.and_then(|verdict| admit(&verdict)) {
            let state = turn.session.state();
            let is_it = |record: &Record| matches!(record, Record::Prompt(prompt) if prompt.text == typed);
            if let Some(entry) = state.live.iter().rfind(|entry| is_it(&entry.record)) {
                turn.session.append(Record::Drop { item: entry.id().item(), on: true }).await?;
            }
            refusal = Err(error);
        }
    }
    refusal
}

fn admit(verdict: &Verdict) -> Result<()> {
    let reason = verdict.block.as_ref().or(verdict.halt.as_ref());
    reason.map_or(Ok(()), |reason| Err(Error::failed(format!("A {EVENT:?} hook refused this prompt: {reason}"))))
}
