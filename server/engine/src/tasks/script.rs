//! What `tine -p` waits for after its turn: background subagents, but not commands, which may never end.

use std::sync::{Arc, Mutex};

use tine_session::{Result, Session, lock, text};

use super::{awaits_report, list, stop_all, tell_when_idle};
use crate::{Ending, Report, Turn};

/// The turns of a script that has a subagent in the background, or of a session that is in the background itself. They
/// share its limits and its report.
#[derive(Default)]
struct ScriptTurns(Mutex<Vec<Arc<Turn>>>);

/// From this turn on, the turns of a client that does not stay count as one.
pub(crate) fn join_script(turn: &Arc<Turn>) {
    let turns = turn.session.part::<ScriptTurns>();
    let mut turns = lock(&turns.0);
    let is_script = !turn.session.client.abilities.stays || is_limited_background(&turn.session);
    if is_script && !turns.iter().any(|known| Arc::ptr_eq(known, turn)) {
        turns.push(turn.clone());
    }
}

pub(super) fn join_if_open(turn: &Arc<Turn>) {
    if !turns(&turn.session).is_empty() || is_limited_background(&turn.session) {
        join_script(turn);
    }
}

/// Tasks and schedules start turns there with nobody watching, so a limit has to hold for all of them together.
fn is_limited_background(session: &Session) -> bool {
    let options = &session.client.options;
    session.view().ongoing.in_background && (options.max_turns.is_some() || options.max_budget_usd.is_some())
}

/// Whether the turns that count as one have been stopped by a limit.
pub(crate) fn is_at_limit(session: &Session) -> bool {
    let was_limited = matches!(Report::last(session).ending, Ending::MaxTurns | Ending::MaxBudget);
    was_limited && !session.view().runs_here && !turns(session).is_empty()
}

/// Later turns count on their own again.
pub(crate) fn end_script(session: &Session) {
    lock(&session.part::<ScriptTurns>().0).clear();
}

fn turns(session: &Session) -> Vec<Arc<Turn>> {
    lock(&session.part::<ScriptTurns>().0).clone()
}

fn add(report: &mut Report, turn: &Turn) {
    let other = lock(&turn.report);
    report.requests += other.requests;
    report.denials.extend(other.denials.iter().cloned());
    for (model, spent) in &other.spent {
        report.spent.entry(model.clone()).or_default().add(spent);
    }
}

/// The report of `turn`, with the requests, cost and denials of its script's other turns.
pub(crate) fn with_other_turns(turn: &Turn) -> Report {
    let mut report = lock(&turn.report).clone();
    for other in turns(&turn.session).iter().filter(|other| !std::ptr::eq(turn, Arc::as_ptr(other))) {
        add(&mut report, other);
    }
    report
}

/// `last` is the report of a script's last turn. This adds what its earlier turns and their subagents have cost.
pub fn report_so_far(session: &Session, last: Report) -> Report {
    let turns = turns(session);
    if turns.is_empty() {
        return last;
    }
    let mut whole =
        Report { ending: last.ending, answer: last.answer, structured: last.structured, ..Report::default() };
    for turn in &turns {
        add(&mut whole, turn);
    }
    whole
}

/// For a script: waits for the work that its turn left running, and returns the report to print.
pub async fn settle(session: &Session, mut report: Report) -> Report {
    if let Err(error) = finish_tasks(session, &mut report).await {
        report.ending = Ending::Failed(error.to_string());
    }
    let whole = report_so_far(session, report);
    end_script(session);
    whole
}

async fn finish_tasks(session: &Session, report: &mut Report) -> Result<()> {
    while report.ending == Ending::Answered && awaits_report(session) {
        for task in list(session).iter().filter(|task| task.is_subagent()) {
            task.ended.cancelled().await;
        }
        if let Some(next) = tell_when_idle(session, true).await? {
            *report = Report { structured: next.structured.or(report.structured.take()), ..next };
            session.until(|view| !view.runs_here).await;
        }
    }
    if session.client.options.keeps_commands {
        for task in list(session).iter().filter(|task| task.is_subagent()) {
            task.stop.cancel();
            task.ended.cancelled().await;
        }
        return Ok(());
    }
    for task in list(session).iter().filter(|task| task.is_running()) {
        let title = text::code(text::line(&task.title, 80));
        session.notice(format!("Stopping {title}, which still runs in the background.")).await?;
    }
    stop_all(session).await;
    Ok(())
}
