//! `/goal`: the work goes on until a separate model call finds that a condition holds, or a limit is reached.

use std::sync::Arc;

use tine_protocol::{Action, Field, Mode, Outcome};
use tine_store::record::work::Goal;
use tine_store::record::{Note, Topic};

use super::{budget, change, judge, standing};
use crate::commands::Invocation;
use crate::{Ending, Error, Report, Result, Session, Turn, lock, text};

const DEFAULT_ROUNDS: u32 = 25;
/// Rounds in a row in which the model only talks.
const MAX_IDLE_ROUNDS: u32 = 3;
/// Requests in one round: this ends a model that never stops to be judged.
const MAX_ROUND_REQUESTS: u32 = 300;
const MAX_CONDITION_CHARS: usize = 4_000;

/// What a turn has done toward the goal.
#[derive(Default)]
pub(super) struct Progress {
    /// A tool has run in this round.
    pub called: bool,
    idle_rounds: u32,
    requests_before_round: u32,
}

fn live(session: &Session) -> Option<Goal> {
    session.state().facts.work.goal.clone().filter(|goal| !goal.paused)
}

fn quoted(goal: &Goal) -> String {
    text::code(text::line(&goal.condition, 200))
}

pub(super) fn note(session: &Session) -> Option<Note> {
    let now = live(session).map(|goal| {
        format!(
            "The user has set a goal. Work until it holds. Each time you stop, it is judged from this conversation alone, \
             so show the evidence, such as a test run. The goal:\n{}",
            goal.condition
        )
    });
    standing(session, "Goal", now, "No goal is in force now.")
}

pub(super) async fn command(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let goal = session.state().facts.work.goal.clone();
    let existing = || goal.clone().ok_or_else(|| Error::failed("No goal is set. /goal CONDITION sets one."));
    match call.text() {
        None => Ok(match &goal {
            Some(goal) => describe(session, goal),
            None if call.agent.options.scripted => Outcome::say("No goal is set."),
            None => Field::line("Keep working until…", "").ask("/goal"),
        }),
        Some("clear" | "stop" | "off" | "reset" | "none" | "cancel") => {
            let goal = change(session, |work| Ok(work.goal.take()))?;
            Ok(Outcome::say(
                goal.map_or("No goal is set.".to_owned(), |goal| format!("Cleared the goal {}.", quoted(&goal))),
            ))
        }
        Some("pause") => {
            existing()?;
            pause(session)?;
            Ok(Outcome::default())
        }
        Some("resume") => pursue(session, existing()?, "/goal resume".to_owned()).await,
        Some(typed) => pursue(session, parse(typed)?, format!("/goal {typed}")).await,
    }
}

/// `[--rounds N] [--budget USD] CONDITION`. The condition is free text, so it is not split as a shell would.
fn parse(mut typed: &str) -> Result<Goal> {
    let usage = || Error::usage("Write /goal [--rounds N] [--budget USD] CONDITION, with numbers above 0.");
    let mut goal = Goal { max_rounds: DEFAULT_ROUNDS, ..Goal::default() };
    while typed.starts_with("--") {
        let (flag, rest) = typed.split_once(char::is_whitespace).ok_or_else(usage)?;
        let (value, rest) = rest.trim_start().split_once(char::is_whitespace).ok_or_else(usage)?;
        match flag {
            "--rounds" => goal.max_rounds = value.parse().ok().filter(|&rounds| rounds > 0).ok_or_else(usage)?,
            "--budget" => {
                let usd = value.trim_start_matches('$').parse().ok().filter(|usd: &f64| usd.is_finite() && *usd > 0.0);
                goal.budget_usd = Some(usd.ok_or_else(usage)?);
            }
            _ => return Err(usage()),
        }
        typed = rest.trim_start();
    }
    if typed.chars().count() > MAX_CONDITION_CHARS {
        return Err(Error::usage(format!(
            "A goal can have {MAX_CONDITION_CHARS} characters. Put the details in a file."
        )));
    }
    Ok(Goal { condition: typed.to_owned(), ..goal })
}

async fn pursue(session: &Arc<Session>, goal: Goal, typed: String) -> Result<Outcome> {
    let mut prompt = session.prepare(format!("Goal: {}", goal.condition), Vec::new()).await?;
    prompt.text = typed;
    let goal = Goal { rounds: 0, paused: false, usd_before: session.state().facts.total_spent().usd, ..goal };
    change(session, |work| Ok(work.goal.replace(goal)))?;
    session.submit(prompt, !session.agent.options.scripted)?;
    Ok(Outcome::default())
}

fn spent(session: &Session, goal: &Goal) -> f64 {
    session.state().facts.total_spent().usd - goal.usd_before
}

fn describe(session: &Session, goal: &Goal) -> Outcome {
    let cost = text::money(session.terms().price.map(|_| spent(session, goal)));
    let of = goal.budget_usd.map(|usd| format!(" of {}", text::money(Some(usd)))).unwrap_or_default();
    let mut said = format!(
        "Goal{}:\n{}\nRounds: {} of {}. Cost: {cost}{of}.",
        if goal.paused { ", paused" } else { "" },
        text::block("text", &goal.condition),
        goal.rounds,
        goal.max_rounds,
    );
    if !goal.reason.is_empty() {
        said.push_str(&format!(" Last verdict: {}", text::code(&goal.reason)));
    }
    let (id, label) = if goal.paused { ("resume", "Resume") } else { ("pause", "Pause") };
    let actions = vec![Action::new(id, label, format!("/goal {id}")), Action::new("clear", "Clear", "/goal clear")];
    Outcome { actions: Some(actions), ..Outcome::say(said) }
}

pub(super) fn check_limits(turn: &Turn) -> Result<()> {
    let Some(goal) = live(turn.root()) else { return Ok(()) };
    let requests = lock(&turn.report).requests;
    match goal.budget_usd {
        Some(_) if turn.session.terms().price.is_none() => Err(budget::unpriced(turn, "the goal's budget")),
        Some(most) if spent(turn.root(), &goal) >= most => {
            Err(Error::failed(format!("The goal's budget of {} is spent.", text::money(Some(most)))))
        }
        _ if turn.parent.is_none()
            && requests - lock(&turn.work.progress).requests_before_round >= MAX_ROUND_REQUESTS =>
        {
            Err(Error::failed(format!(
                "The model made {MAX_ROUND_REQUESTS} requests without stopping to have the goal judged."
            )))
        }
        _ => Ok(()),
    }
}

/// True if the goal does not hold yet. An error ends the turn, which pauses the goal.
pub(super) async fn on_stop(turn: &Turn) -> Result<bool> {
    let session = &turn.session;
    let Some(judged) = live(session) else { return Ok(false) };
    let verdict = judge::ask(turn, &judged.condition).await?;
    let reason = text::line(&verdict.reason, 1_000);
    let goal = change(session, |work| {
        // The user may have changed it while it was being judged.
        let Some(goal) = work.goal.as_mut().filter(|goal| **goal == judged) else { return Ok(None) };
        (goal.rounds, goal.reason) = (goal.rounds.saturating_add(1), reason.clone());
        Ok(if verdict.ok { work.goal.take() } else { work.goal.clone() })
    })?;
    let Some(goal) = goal else { return Ok(false) };
    let rounds = text::count(goal.rounds as usize, "round");
    if verdict.ok {
        session.notice(format!("The goal holds, after {rounds}: {}", text::code(&reason)))?;
        return Ok(false);
    }
    let requests = lock(&turn.report).requests;
    let mut progress = lock(&turn.work.progress);
    let idle_rounds = if progress.called { 0 } else { progress.idle_rounds + 1 };
    *progress = Progress { called: false, idle_rounds, requests_before_round: requests };
    let give_up =
        |why: &str| Err(Error::failed(format!("The goal does not hold, and {why}. The last verdict: {reason}")));
    if verdict.impossible {
        return give_up("was judged impossible");
    } else if goal.rounds >= goal.max_rounds {
        return give_up(&format!("has had its {rounds}"));
    } else if idle_rounds >= MAX_IDLE_ROUNDS {
        let hint = if session.mode() == Mode::Plan { " (plan mode is on)" } else { "" };
        return give_up(&format!("the model has used no tool for {MAX_IDLE_ROUNDS} rounds{hint}"));
    }
    let note = Note::new(Topic::Event, "Goal verdict", format!("The goal does not hold yet: {reason}\nGo on."));
    let shown =
        format!("The goal does not hold yet (round {} of {}): {}", goal.rounds, goal.max_rounds, text::code(&reason));
    session.tell(note.shown(shown))?;
    Ok(true)
}

/// A goal stays live when Tine exits in the middle of it. Any other turn that is cut short pauses it.
pub(super) fn on_turn_end(session: &Session, report: &Report) -> Result<()> {
    let cut_short = report.ending != Ending::Answered && !session.agent.closing.is_cancelled();
    if cut_short && live(session).is_some() { pause(session) } else { Ok(()) }
}

fn pause(session: &Session) -> Result<()> {
    change(session, |work| {
        work.goal.iter_mut().for_each(|goal| goal.paused = true);
        Ok(())
    })?;
    session.notice("The goal is paused. `/goal resume` goes on with it, and `/goal clear` drops it.")
}
