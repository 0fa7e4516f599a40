//! The wording of what runs or waits.

use std::path::PathBuf;
use std::sync::Arc;

use tine_engine::background;
use tine_operations::sessions;
use tine_protocol::{Running, RunningRow, SessionId, Status, TaskStatus};
use tine_session::{Client, Host, Result, text};
use tine_store::Presence;

use super::RunningCommand;
use crate::Command;
use crate::sessions::Resume;

const LABEL_LENGTH: usize = 60;
/// For a name among others on one line.
const SHORT_LENGTH: usize = 30;

/// All that runs or waits in the projects of these folders. This blocks.
pub fn overview(host: &Host, folders: &[PathBuf]) -> Result<Running> {
    let rows: Vec<_> = sessions::running(host, folders)?.into_iter().map(row).collect();
    Ok(Running { label: count(&rows), rows })
}

fn count<'a>(rows: impl IntoIterator<Item = &'a RunningRow>) -> String {
    let (waiting, running): (Vec<&RunningRow>, Vec<_>) =
        rows.into_iter().partition(|row| row.status == Status::Waiting);
    let counts = [(waiting.len(), "waiting"), (running.len(), "running")];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    parts.join(", ")
}

fn row(presence: Presence) -> RunningRow {
    let mut parts = match (&presence.question, presence.status) {
        (Some(question), _) => vec![format!("waits for you: {question}")],
        (None, Status::Idle) => Vec::new(),
        (None, _) => vec!["running".to_owned()],
    };
    parts.extend(presence.running_tasks().map(|task| format!("runs {}", text::line(&task.title, LABEL_LENGTH))));
    if presence.in_background {
        parts.push("in the background".to_owned());
    }
    let id = presence.session;
    RunningRow {
        label: text::line(&presence.label, LABEL_LENGTH),
        status: presence.status,
        description: parts.join(" · "),
        question: presence.question,
        background: presence.in_background,
        actions: vec![
            Resume::here(&id).action("open", "Open"),
            RunningCommand::Stop(id.0.clone()).action("stop", "Stop"),
        ],
        session_id: id,
    }
}

/// One line on what goes on outside the session that is `shown`.
pub fn elsewhere(running: &Running, shown: &SessionId) -> Option<String> {
    let others: Vec<_> = running.rows.iter().filter(|row| row.session_id != *shown).collect();
    let news = match others[..] {
        [] => return None,
        [only] => {
            let doing = if only.status == Status::Waiting { "waits for you" } else { "is running" };
            format!("“{}” {doing}", text::line(&only.label, SHORT_LENGTH))
        }
        _ => format!("Other sessions: {}", count(others)),
    };
    Some(format!("{news} · {}", RunningCommand::List.line()))
}

/// One line that names what would stop if this process ended now.
pub fn at_stake(client: &Arc<Client>) -> Option<String> {
    let mut names = Vec::new();
    for session in client.sessions() {
        if background::runs_on(&session) || session.state().facts.works_for_parent() {
            continue;
        }
        let view = session.view();
        if view.runs_here {
            names.push(format!("the turn in “{}”", text::line(&view.state.label(), SHORT_LENGTH)));
        }
        let running = view.ongoing.own_tasks.iter().filter(|task| task.state == TaskStatus::Running);
        names.extend(running.map(|task| format!("“{}”", text::line(&task.title, SHORT_LENGTH))));
    }
    let named = match &names[..] {
        [] => return None,
        [only] => only.clone(),
        [first, second] => format!("{first} and {second}"),
        [first, more @ ..] => format!("{first} and {} more", more.len()),
    };
    Some(format!("Exiting stops {named}."))
}
