//! What the user is told on coming back to a session.

use std::path::{Path, PathBuf};

use tine_export::wording;
use tine_operations::branches::worktree;
use tine_operations::sessions::{Recap, Whereabouts, lacking_flags, move_to, recap, whereabouts};
use tine_protocol::TodoStatus;
use tine_session::{Result, Session, text};
use tine_store::State;

/// Tasks and files that are named; the rest are counted.
const NAMED: usize = 5;

/// Readies a session that was found from `folder`, and says in Markdown where things stood.
pub fn orient(session: &Session, folder: &Path) -> Result<Option<String>> {
    let mut parts = Vec::new();
    parts.extend(settle(session, folder));
    parts.extend(lacking(session));
    // A script reads this on standard error, where only warnings belong.
    if session.client.abilities.screen
        && let Some(recap) = recap(session)?
    {
        parts.push(describe(&session.state(), &recap));
    }
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}

/// Moves a session that has lost its folder, and says where the tools work.
fn settle(session: &Session, folder: &Path) -> Option<String> {
    if !matches!(whereabouts(session, folder), Whereabouts::Near | Whereabouts::Elsewhere) {
        return rehome(session, folder);
    }
    let own = text::code(session.folder().display());
    let here = text::code(folder.display());
    Some(format!("Tools keep to this session's own folder, {own}. `/move` moves it to {here}."))
}

/// Moves a session whose folder is gone, or is now called `folder`, and says so.
pub fn rehome(session: &Session, folder: &Path) -> Option<String> {
    let old = text::code(session.folder().display());
    let why = match whereabouts(session, folder) {
        Whereabouts::Here | Whereabouts::Near | Whereabouts::Elsewhere => return None,
        Whereabouts::Discarded => return Some(bring_back(session)),
        Whereabouts::Renamed => format!("This session's folder was renamed from {old}"),
        Whereabouts::Gone if session.folder().as_os_str().is_empty() => {
            "The record of this session's folder is damaged".to_owned()
        }
        Whereabouts::Gone => format!("This session's folder, {old}, is gone"),
    };
    // A session that cannot be written can still be read.
    Some(match move_to(session, folder) {
        Ok(()) => format!("{why}, so tools now work in {}.", text::code(folder.display())),
        Err(error) => format!("{why}, and the session cannot be moved. {error}"),
    })
}

fn bring_back(session: &Session) -> String {
    match worktree::bring_back(session, session) {
        Ok(()) => "This session's worktree had been discarded, and is back. `/discard` removes it again.".to_owned(),
        Err(error) => format!("This session's worktree was discarded, and cannot be brought back. {error}"),
    }
}

fn lacking(session: &Session) -> Option<String> {
    let flags = lacking_flags(session);
    let dirs = flags.dirs.iter().map(|dir| text::code(format!("--add-dir {}", text::quote(dir.display()))));
    let lacking: Vec<_> = flags.names.iter().map(text::code).chain(dirs).collect();
    if lacking.is_empty() {
        return None;
    }
    Some(format!(
        "This session last ran with {}, which it now lacks. Launch flags do not come back; give them again if you need them.",
        lacking.join(", ")
    ))
}

fn describe(state: &State, recap: &Recap) -> String {
    let facts = &state.facts;
    let mut lines = vec![format!("Last active {}.", wording::age(recap.last_active))];
    let last_prompt = &state.carried.last_prompt;
    if !last_prompt.is_empty() {
        lines.push(format!("Last prompt: {}", text::code(text::line(last_prompt, 160))));
    }
    let open = state.carried.todos.iter().filter(|todo| todo.status != TodoStatus::Completed);
    lines.extend(named("Open tasks", open.map(|todo| text::line(&todo.content, 80)).collect()));
    let shown = |path: &PathBuf| path.strip_prefix(&facts.place.folder).unwrap_or(path).display().to_string();
    lines.extend(named("Changed since", recap.changed_since.iter().map(shown).collect()));
    if let Some(then) = &facts.git_branch
        && facts.git_branch != recap.git_branch
    {
        let now = recap.git_branch.as_ref().map_or_else(|| "none".to_owned(), text::code);
        lines.push(format!("The git branch was {} and is now {now}.", text::code(then)));
    }
    if let Some(note) = &facts.archived {
        let note = if note.is_empty() { String::new() } else { format!(" ({})", text::code(note)) };
        lines.push(format!("It is archived{note}. A prompt brings it back."));
    }
    lines.join("\n- ")
}

fn named(heading: &str, all: Vec<String>) -> Option<String> {
    let first: Vec<_> = all.iter().take(NAMED).map(text::code).collect();
    let more = if all.len() > NAMED { format!(" and {} more", all.len() - NAMED) } else { String::new() };
    (!all.is_empty()).then(|| format!("{heading}: {}{more}", first.join(", ")))
}
