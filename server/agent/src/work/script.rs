//! What `tine -p` waits for after its turn: background subagents, but not commands, which may never end.

use std::sync::Arc;

use super::background;
use crate::{Ending, Report, Result, Session, Turn, lock, text};

/// From this turn on, the script's turns count as one.
pub(super) fn open(turn: &Arc<Turn>) {
    let mut turns = lock(&turn.session.work.script_turns);
    if turn.session.agent.options.scripted && turns.iter().all(|known| !Arc::ptr_eq(known, turn)) {
        turns.push(turn.clone());
    }
}

pub(super) fn join(turn: &Arc<Turn>) {
    if !lock(&turn.session.work.script_turns).is_empty() {
        open(turn);
    }
}

/// `report`, with the requests, cost and denials of the script's turns other than `own`.
pub(super) fn with_others(session: &Session, own: Option<&Turn>, mut report: Report) -> Report {
    let turns = lock(&session.work.script_turns).clone();
    for turn in turns.iter().filter(|turn| own.is_none_or(|own| !std::ptr::eq(own, Arc::as_ptr(turn)))) {
        let other = lock(&turn.report);
        report.requests += other.requests;
        report.denials.extend(other.denials.iter().cloned());
        other.spent.iter().for_each(|(model, spent)| report.spent.entry(model.clone()).or_default().add(spent));
    }
    report
}

/// For a script: waits for work that its turn left running, and returns the report to print.
pub async fn settle(session: &Arc<Session>, mut report: Report) -> Report {
    if let Err(error) = wind_up(session, &mut report).await {
        report.ending = Ending::Failed(error.to_string());
    }
    if !lock(&session.work.script_turns).is_empty() {
        let Report { ending, answer, structured, .. } = report;
        report = with_others(session, None, Report { ending, answer, structured, ..Report::default() });
        lock(&session.work.script_turns).clear();
    }
    report
}

async fn wind_up(session: &Arc<Session>, report: &mut Report) -> Result<()> {
    while report.ending == Ending::Answered && background::awaits_report(session) {
        for task in background::tasks(session).iter().filter(|task| task.subagent.is_some()) {
            task.ended.cancelled().await;
        }
        let hold = background::hold_when_idle(session).await?;
        if background::tell(session)? {
            let next = hold.run_turn().await?;
            *report = Report { structured: next.structured.or(report.structured.take()), ..next };
            session.released().await;
        }
    }
    for task in background::tasks(session).iter().filter(|task| task.end.get().is_none()) {
        session.notice(format!(
            "Stopping {}, which still runs in the background.",
            text::code(text::line(&task.title, 80))
        ))?;
    }
    background::stop_all(session).await;
    Ok(())
}
