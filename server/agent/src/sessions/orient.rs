//! What the user is told on coming back to a session. No model is asked.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use tine_config::Launch;
use tine_config::git::Repo;
use tine_protocol::{Action, ItemId, Snapshot, TodoStatus};
use tine_store::State;
use tine_store::record::LaunchFlags;

use super::place::{Whereabouts, move_to, whereabouts};
use super::wording;
use crate::{Result, Session, text};

/// Tasks and files that are named; the rest are counted.
const NAMED: usize = 5;

/// Readies a session that was found from `folder`, and says in Markdown where things stood.
pub fn orient(session: &Arc<Session>, folder: &Path) -> Result<Option<String>> {
    let mut parts: Vec<_> = [settle(session, folder), lacking(session)].into_iter().flatten().collect();
    // A script reads this on standard error, where only warnings belong.
    if !session.agent.options.scripted {
        parts.extend(standing(session)?);
    }
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}

/// Orients and follows it.
pub fn resume(session: &Arc<Session>, folder: &Path, focus: Option<ItemId>) -> Result<Snapshot> {
    let orientation = orient(session, folder)?;
    let mut snapshot = session.follow(focus)?;
    snapshot.notice = [snapshot.notice, orientation].into_iter().flatten().reduce(|a, b| format!("{a}\n\n{b}"));
    if session.folder() != folder {
        let command = format!("/move {}", text::quote(folder.display()));
        snapshot.actions.push(Action::new("move", "Move it to this folder", command));
    }
    crate::context::offer_summary(session, &mut snapshot);
    Ok(snapshot)
}

/// Moves a session that has lost its folder, and says where the tools work.
fn settle(session: &Session, folder: &Path) -> Option<String> {
    if !matches!(whereabouts(session, folder), Whereabouts::Near | Whereabouts::Elsewhere) {
        return rehome(session, folder);
    }
    let (own, here) = (text::code(session.folder().display()), text::code(folder.display()));
    Some(format!("Tools keep to this session's own folder, {own}. `/move` moves it to {here}."))
}

/// Moves a session whose folder is gone, or is now called `folder`, and says so.
pub fn rehome(session: &Session, folder: &Path) -> Option<String> {
    let (old, here) = (text::code(session.folder().display()), text::code(folder.display()));
    let why = match whereabouts(session, folder) {
        Whereabouts::Here | Whereabouts::Near | Whereabouts::Elsewhere => return None,
        Whereabouts::Renamed => format!("This session's folder was renamed from {old}"),
        Whereabouts::Gone if session.folder().as_os_str().is_empty() => {
            "The record of this session's folder is damaged".to_owned()
        }
        Whereabouts::Gone => format!("This session's folder, {old}, is gone"),
    };
    // A session that cannot be written can still be read.
    Some(match move_to(session, folder) {
        Ok(()) => format!("{why}, so tools now work in {here}."),
        Err(error) => format!("{why}, and the session cannot be moved. {error}"),
    })
}

pub(super) fn flags(launch: &Launch) -> LaunchFlags {
    let given = [
        ("--allowedTools", !launch.allowed_tools.is_empty()),
        ("--disallowedTools", !launch.disallowed_tools.is_empty()),
        ("--mcp-config", !launch.mcp_config.is_empty()),
        ("--settings", launch.settings.is_some()),
        ("--plugin-dir", !launch.plugin_dirs.is_empty()),
        ("--append-system-prompt", launch.append_system_prompt.is_some()),
    ];
    let names = given.into_iter().filter(|(_, given)| *given).map(|(name, _)| name.to_owned());
    LaunchFlags { names: names.collect(), dirs: launch.add_dirs.clone() }
}

fn lacking(session: &Session) -> Option<String> {
    let (state, now) = (session.state(), flags(&session.agent.options.launch));
    let had = &state.facts.launch;
    let names = had.names.iter().filter(|name| !now.names.contains(name)).map(text::code);
    let dirs = had.dirs.iter().filter(|dir| !now.dirs.contains(dir) && !state.facts.dirs.contains(dir));
    let dirs = dirs.map(|dir| text::code(format!("--add-dir {}", text::quote(dir.display()))));
    let lacking = names.chain(dirs).collect::<Vec<_>>().join(", ");
    (!lacking.is_empty()).then(|| format!("This session last ran with {lacking}, which it now lacks. Launch flags do not come back; give them again if you need them."))
}

fn standing(session: &Session) -> Result<Option<String>> {
    let (state, mut history) = (session.state(), session.history());
    let (facts, standing) = (&state.facts, &state.standing);
    let active = loop {
        match history.step()? {
            Some(node) if matches!(&*node.head.kind, "prompt" | "reply" | "result" | "files" | "rewind") => {
                break node.head.time;
            }
            Some(_) => {}
            None => return Ok(None),
        }
    };
    let mut lines = vec![format!("Last active {}.", wording::age(active))];
    if !standing.last_prompt.is_empty() {
        lines.push(format!("Last prompt: {}", text::code(text::line(&standing.last_prompt, 160))));
    }
    let open = standing.todos.iter().filter(|todo| todo.status != TodoStatus::Completed);
    lines.extend(named("Open tasks", open.map(|todo| text::line(&todo.content, 80)).collect()));
    let folder = &facts.place.folder;
    let shown = |path: &PathBuf| path.strip_prefix(folder).unwrap_or(path).display().to_string();
    lines.extend(named("Changed since", changed_since(&state, active).into_iter().map(shown).collect()));
    let branch = Repo::find(folder).and_then(|repo| repo.branch());
    if let Some(then) = facts.git_branch.as_ref().filter(|&then| Some(then) != branch.as_ref()) {
        let now = branch.map_or_else(|| "none".to_owned(), text::code);
        lines.push(format!("The git branch was {} and is now {now}.", text::code(then)));
    }
    if let Some(note) = &facts.archived {
        let note = if note.is_empty() { String::new() } else { format!(" ({})", text::code(note)) };
        lines.push(format!("It is archived{note}. A prompt brings it back."));
    }
    Ok(Some(lines.join("\n- ")))
}

fn named(heading: &str, all: Vec<String>) -> Option<String> {
    let first: Vec<_> = all.iter().take(NAMED).map(text::code).collect();
    let more = if all.len() > NAMED { format!(" and {} more", all.len() - NAMED) } else { String::new() };
    (!all.is_empty()).then(|| format!("{heading}: {}{more}", first.join(", ")))
}

/// Those of the files that the session read or wrote which have changed or gone since `time`.
fn changed_since(state: &State, time: i64) -> Vec<&PathBuf> {
    let (touched, changed) = (&state.standing.touched, &state.standing.changed);
    let time = UNIX_EPOCH + Duration::from_millis(time.max(0) as u64 + 1);
    let files = touched.iter().rev().chain(changed.iter().rev().filter(|path| !touched.contains(path)));
    let differs = |path: &&PathBuf| match path.metadata().and_then(|metadata| metadata.modified()) {
        Ok(modified) => modified > time,
        // The session may have removed it itself.
        Err(_) => !changed.contains(path),
    };
    files.filter(|path| path.starts_with(&state.facts.place.folder)).filter(differs).collect()
}
