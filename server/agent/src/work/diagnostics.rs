//! Telling the model of the problems that the editor finds in files that it has edited.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use tine_protocol::Diagnostic;
use tine_store::record::{Note, Topic};

use crate::turn::Done;
use crate::{Result, Turn, lock, text};

/// How long the request after an edit waits for the editor. What comes later goes with a later request.
const WAIT: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(15);
const MAX_LINES: usize = 30;

#[derive(Default)]
pub(super) struct Problems {
    /// What the editor had at the last request. A fast one reports before an edit's call has even returned.
    known: HashMap<PathBuf, Vec<Diagnostic>>,
    edited: BTreeSet<PathBuf>,
    /// Open files that were edited since the last request.
    awaited: Vec<PathBuf>,
}

pub(super) fn after_call(turn: &Turn, done: &Done) {
    let path = done.output.touched.as_ref().filter(|_| done.output.diff.is_some());
    let (Some(editor), Some(path)) = (turn.session.agent.editor.get(), path) else { return };
    let mut problems = lock(&turn.session.work.problems);
    problems.edited.insert(path.clone());
    problems.awaited.extend(editor.buffer(path).map(|_| path.clone()));
}

pub(super) async fn tell(turn: &Turn) -> Result<()> {
    let (session, reported) = (&turn.session, &turn.session.agent.diagnostics);
    let awaited = std::mem::take(&mut lock(&session.work.problems).awaited);
    let unchanged = |path| lock(&session.work.problems).known.get(path) == reported.get(path).as_deref();
    let deadline = tokio::time::Instant::now() + WAIT;
    while awaited.iter().any(unchanged) && tokio::time::Instant::now() < deadline {
        tokio::time::sleep(POLL).await;
    }
    let now: HashMap<_, _> = reported.iter().map(|entry| (entry.key().clone(), entry.value().clone())).collect();
    let (folder, first_request) = (session.folder(), lock(&turn.report).requests == 0);
    let mut lines = Vec::new();
    {
        let mut problems = lock(&session.work.problems);
        for (path, found) in problems.edited.iter().filter_map(|path| now.get_key_value(path)) {
            let label = path.strip_prefix(&folder).unwrap_or(path).display();
            let new = new(problems.known.get(path).map_or(&[], |known| known), found);
            lines.extend(new.map(|one| format!("{label}:{}: {}", one.line, text::line(&one.message, 400))));
        }
        problems.known = now;
        // From here on, what goes wrong in the last turn's files is more likely the user's own typing.
        if first_request {
            problems.edited.clear();
        }
    }
    if lines.is_empty() {
        return Ok(());
    } else if lines.len() > MAX_LINES {
        let more = lines.split_off(MAX_LINES).len();
        lines.push(format!("and {more} more"));
    }
    let told = format!("The editor reports new problems in files that you edited:\n{}", lines.join("\n"));
    session.tell(Note::new(Topic::Event, "Editor diagnostics", told))
}

/// An edit moves lines, so a problem is known by its message.
fn new<'a>(before: &'a [Diagnostic], now: &'a [Diagnostic]) -> impl Iterator<Item = &'a Diagnostic> {
    let mut old = HashMap::<_, isize>::new();
    before.iter().for_each(|one| *old.entry(&one.message).or_default() += 1);
    now.iter().filter(move |one| {
        let left = old.entry(&one.message).or_default();
        *left -= 1;
        *left < 0
    })
}
