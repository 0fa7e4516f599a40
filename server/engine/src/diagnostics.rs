//! Telling the model of the problems that the editor finds in files that it has edited.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tine_protocol::Diagnostic;
use tine_session::{Result, Session, lock, text};
use tine_store::record::{Note, Topic};

use crate::Turn;
use crate::tools::{Done, ToolCall};
use crate::turn_hooks::TurnHook;

/// How long the request after an edit waits for the editor. What comes later goes with a later request.
const WAIT: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(15);
const MAX_LINES: usize = 30;

#[derive(Default)]
struct Problems {
    /// What the editor had at the last request. A fast one reports before an edit's call has even returned.
    known: HashMap<PathBuf, Vec<Diagnostic>>,
    edited: BTreeSet<PathBuf>,
    /// Open files that were edited since the last request.
    awaited: Vec<PathBuf>,
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn after_call(&self, turn: &Arc<Turn>, _: &ToolCall, done: &mut Done) -> Result<()> {
        if let Some(editor) = &turn.session.client.editor
            && let Some(path) = &done.output.touched
            && done.output.diff.is_some()
        {
            let problems = turn.session.part::<Mutex<Problems>>();
            let mut problems = lock(&problems);
            problems.edited.insert(path.clone());
            if editor.buffer(path).is_some() {
                problems.awaited.push(path.clone());
            }
        }
        Ok(())
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        wait_for_editor(&turn.session).await;
        let mut lines = take_new_problems(turn);
        if lines.is_empty() {
            return Ok(());
        }
        if lines.len() > MAX_LINES {
            let more = lines.split_off(MAX_LINES).len();
            lines.push(format!("and {more} more"));
        }
        let told = format!("The editor reports new problems in files that you edited:\n{}", lines.join("\n"));
        turn.session.tell(Note::new(Topic::Event, "Editor diagnostics", told)).await
    }
}

async fn wait_for_editor(session: &Session) {
    let problems = session.part::<Mutex<Problems>>();
    let awaited = std::mem::take(&mut lock(&problems).awaited);
    let is_unchanged = |path| lock(&problems).known.get(path) == session.client.diagnostics.get(path).as_deref();
    let deadline = tokio::time::Instant::now() + WAIT;
    while awaited.iter().any(is_unchanged) && tokio::time::Instant::now() < deadline {
        tokio::time::sleep(POLL).await;
    }
}

fn take_new_problems(turn: &Turn) -> Vec<String> {
    let session = &turn.session;
    let reported = session.client.diagnostics.iter().map(|entry| (entry.key().clone(), entry.value().clone()));
    let reported: HashMap<_, _> = reported.collect();
    let folder = session.folder();
    let problems = session.part::<Mutex<Problems>>();
    let mut problems = lock(&problems);
    let mut lines = Vec::new();
    for (path, found) in problems.edited.iter().filter_map(|path| reported.get_key_value(path)) {
        let label = path.strip_prefix(&folder).unwrap_or(path).display();
        for problem in added(problems.known.get(path).map_or(&[], Vec::as_slice), found) {
            lines.push(format!("{label}:{}: {}", problem.line, text::line(&problem.message, 400)));
        }
    }
    problems.known = reported;
    // From here on, what goes wrong in the last turn's files is more likely the user's own typing.
    if lock(&turn.report).requests == 0 {
        problems.edited.clear();
    }
    lines
}

/// An edit moves lines, so a problem is known by its message.
fn added<'a>(before: &[Diagnostic], now: &'a [Diagnostic]) -> Vec<&'a Diagnostic> {
    let mut counts = HashMap::<&str, usize>::new();
    for problem in before {
        *counts.entry(&problem.message).or_default() += 1;
    }
    let mut added = Vec::new();
    for problem in now {
        match counts.get_mut(problem.message.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => added.push(problem),
        }
    }
    added
}
