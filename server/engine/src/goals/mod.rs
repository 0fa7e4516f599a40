//! A goal: the work goes on until a separate model call finds that a condition holds, or a limit is reached.

mod judge;

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tine_protocol::Attachment;
use tine_protocol::Mode;
use tine_session::{Error, Pending, Result, Session, lock, text};
use tine_store::record::work::Goal;
use tine_store::record::{Note, Topic};

use crate::tools::{Done, ToolCall};
use crate::turn::setup::situation_note;
use crate::turn_hooks::TurnHook;
use crate::{Ending, Report, Turn, budget, prompt, tasks, work_facts};

/// Rounds in a row in which the model only talks.
const MAX_IDLE_ROUNDS: u32 = 3;
/// Requests in one round: this ends a model that never stops to be judged.
const MAX_ROUND_REQUESTS: u32 = 300;

/// What a turn has done toward the goal.
#[derive(Default)]
struct Progress {
    /// A tool has run in this round.
    called: bool,
    idle_rounds: u32,
    requests_before_round: u32,
}

/// Sets the goal afresh, and starts a turn whose prompt shows as `typed`.
pub async fn pursue(session: &Session, goal: Goal, typed: String, attachments: Vec<Attachment>) -> Result<()> {
    let mut prompt = prompt::prepare(session, format!("Goal: {}", goal.condition), attachments).await?;
    prompt.text = typed;
    let goal = Goal { rounds: 0, paused: false, usd_before: session.state().facts.total_spent().usd, ..goal };
    work_facts::change(session, |work| Ok(work.goal.replace(goal))).await?;
    prompt::submit(session, prompt).await?;
    Ok(())
}

/// Gives the goal that there was.
pub fn clear(session: &Session) -> Pending<Option<Goal>> {
    work_facts::change(session, |work| Ok(work.goal.take()))
}

pub async fn pause(session: &Session) -> Result<()> {
    let paused = work_facts::change(session, |work| {
        if let Some(goal) = &mut work.goal {
            goal.paused = true;
        }
        Ok(())
    });
    paused.await?;
    session.notice("The goal is paused. `/goal resume` goes on with it, and `/goal clear` drops it.").await
}

/// What the session has cost since the goal was set.
pub fn spent(session: &Session, goal: &Goal) -> f64 {
    session.state().facts.total_spent().usd - goal.usd_before
}

fn active(session: &Session) -> Option<Goal> {
    session.state().facts.work.goal.clone().filter(|goal| !goal.paused)
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn situation(&self, session: &Session) -> Option<Note> {
        let now = active(session).map(|goal| {
            format!(
                "The user has set a goal. Work until it holds. Each time you stop, it is judged from this conversation \
                 alone, so show the evidence, such as a test run. The goal:\n{}",
                goal.condition
            )
        });
        situation_note(session, "Goal", now, "No goal is in force now.")
    }

    async fn limit_reached(&self, turn: &Arc<Turn>) -> Result<Option<Ending>> {
        let Some(goal) = active(turn.root()) else { return Ok(None) };
        if let Some(most) = goal.budget_usd {
            budget::check_priced(turn, "the goal's budget")?;
            if spent(turn.root(), &goal) >= most {
                return Err(Error::failed(format!("The goal's budget of {} is spent.", text::money(Some(most)))));
            }
        }
        let in_round = lock(&turn.report).requests - lock(&turn.part::<Mutex<Progress>>()).requests_before_round;
        if turn.parent.is_none() && in_round >= MAX_ROUND_REQUESTS {
            let why = format!("The model made {MAX_ROUND_REQUESTS} requests without stopping to have the goal judged.");
            return Err(Error::failed(why));
        }
        Ok(None)
    }

    async fn after_call(&self, turn: &Arc<Turn>, _: &ToolCall, _: &mut Done) -> Result<()> {
        lock(&turn.part::<Mutex<Progress>>()).called = true;
        Ok(())
    }

    /// An error ends the turn, which pauses the goal.
    async fn keeps_going(&self, turn: &Arc<Turn>) -> Result<bool> {
        match active(&turn.session) {
            Some(goal) if turn.parent.is_none() && !tasks::awaits_report(&turn.session) => end_round(turn, goal).await,
            _ => Ok(false),
        }
    }

    /// A goal stays active when Tine exits in the middle of it. Any other turn that is cut short pauses it.
    async fn on_turn_end(&self, turn: &Turn, report: &Report) -> Result<()> {
        let session = &turn.session;
        let cut_short = report.ending != Ending::Answered && !session.host().closing.is_cancelled();
        if cut_short && active(session).is_some() { pause(session).await } else { Ok(()) }
    }
}

/// True if the goal does not hold yet.
async fn end_round(turn: &Turn, judged: Goal) -> Result<bool> {
    let session = &turn.session;
    let verdict = judge::ask(turn, &judged.condition).await?;
    let reason = text::line(&verdict.reason, 1_000);
    let Some(goal) = record_verdict(session, judged, verdict.ok, reason.clone()).await? else { return Ok(false) };
    let rounds = text::count(goal.rounds as usize, "round");
    if verdict.ok {
        session.notice(format!("The goal holds, after {rounds}: {}", text::code(&reason))).await?;
        return Ok(false);
    }
    let give_up =
        |why: &str| Err(Error::failed(format!("The goal does not hold, and {why}. The last verdict: {reason}")));
    if verdict.impossible {
        return give_up("was judged impossible");
    }
    if goal.rounds >= goal.max_rounds {
        return give_up(&format!("has had its {rounds}"));
    }
    if start_round(turn) >= MAX_IDLE_ROUNDS {
        let hint = if session.mode() == Mode::Plan { " (plan mode is on)" } else { "" };
        return give_up(&format!("the model has used no tool for {MAX_IDLE_ROUNDS} rounds{hint}"));
    }
    let note = Note::new(Topic::Event, "Goal verdict", format!("The goal does not hold yet: {reason}\nGo on."));
    let shown =
        format!("The goal does not hold yet (round {} of {}): {}", goal.rounds, goal.max_rounds, text::code(&reason));
    session.tell(note.shown(shown)).await?;
    Ok(true)
}

/// Gives the goal with this round counted, or `None` if the user changed it while it was being judged.
fn record_verdict(session: &Session, judged: Goal, holds: bool, reason: String) -> Pending<Option<Goal>> {
    work_facts::change(session, move |work| {
        if work.goal.as_ref() != Some(&judged) {
            return Ok(None);
        }
        let goal = Goal { rounds: judged.rounds.saturating_add(1), reason, ..judged };
        work.goal = if holds { None } else { Some(goal.clone()) };
        Ok(Some(goal))
    })
}

/// Returns how many rounds in a row have used no tool.
fn start_round(turn: &Turn) -> u32 {
    let requests_before_round = lock(&turn.report).requests;
    let progress = turn.part::<Mutex<Progress>>();
    let mut progress = lock(&progress);
    let idle_rounds = if progress.called { 0 } else { progress.idle_rounds + 1 };
    *progress = Progress { called: false, idle_rounds, requests_before_round };
    idle_rounds
}
