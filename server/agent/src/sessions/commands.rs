//! The slash commands about whole sessions. Those that a picker's row offers take `--session ID` first.

use std::path::PathBuf;
use std::sync::Arc;

use tine_protocol::{
    Action, Elsewhere, Field, ItemId, ListParams, Menu, MenuRow, Mode, Outcome, Picker, Scope, SessionRow,
};
use tine_store::record::{Fact, Facts};

use super::place::{self, Whereabouts};
use super::{Wanted, find, pull_requests};
use crate::commands::{Command, Invocation};
use crate::{Error, Result, Session, blocking, extend, text};

/// The most characters in the note of an archived session.
const MAX_NOTE: usize = 2_000;

pub const COMMANDS: &[Command] = &[
    Command::new("resume", "[SESSION]", "Go to another session, by id, name or title", resume),
    Command::waiting("clear", "[NAME]", "Start a fresh session, and name the one left behind", |call| {
        Box::pin(clear(call))
    }),
    Command::waiting("new", "[NAME]", "", |call| Box::pin(clear(call))),
    Command::waiting("reset", "[NAME]", "", |call| Box::pin(clear(call))),
    Command::new("rename", "[NAME]", "Name this session", rename),
    Command::new("search", "[TEXT]", "Search inside this project's conversations", search),
    Command::new("star", "", "Keep this session from being pruned", star),
    Command::new("unstar", "", "Take the star away", star),
    Command::new("archive", "[NOTE]", "Put this session away, with a note of what it settled", archive),
    Command::new("unarchive", "", "Bring this session back to the picker", unarchive),
    Command::new("delete", "[SESSION]", "Delete this session, or another, for good", super::delete::command),
    Command::new(
        "prune",
        "[AGE] [--all] [--backup DIR]",
        "Delete old sessions, after a preview",
        super::prune::command,
    ),
    Command::new("export", "[FILE] [--format FORMAT]", "Save or copy the whole conversation", super::export::command),
    Command::new("import", "[PATH…]", "Bring in sessions from Claude Code, Codex or a bundle", super::import::command),
    Command::new("pr", "[NUMBER|URL]", "Link this session to a pull request", pull_requests::command),
    Command::new("move", "[FOLDER]", "Make this session work in the current folder, or another", place::move_command),
    Command::new("adopt", "[FOLDER]", "Bring here the sessions of a folder that was moved", place::adopt_command),
];

/// A path that is a command's whole argument, with or without quotes.
pub(super) fn path(call: &Invocation, typed: &str) -> PathBuf {
    let unquoted = shlex::split(typed).filter(|words| words.len() == 1).and_then(|mut words| words.pop());
    call.agent.home.resolve(&call.folder, unquoted.as_deref().unwrap_or(typed))
}

/// Takes `flag` and the word after it from the start of the arguments.
fn take(call: &mut Invocation, flag: &str) -> Option<String> {
    let rest = call.arguments.strip_prefix(flag)?.strip_prefix(' ')?.trim_start();
    let (value, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let value = value.to_owned();
    call.arguments = rest.trim().to_owned();
    Some(value)
}

/// The session that `--session` names, or else the present one.
pub(super) fn target(call: &mut Invocation) -> Result<Arc<Session>> {
    match take(call, "--session") {
        Some(id) => find(&call.agent, &call.folder, &Wanted::Any(id)),
        None => call.session().cloned(),
    }
}

pub(super) fn called(session: &Session) -> String {
    text::code(text::line(&session.state().label(), super::names::MAX_NAME))
}

fn picker(query: Option<&str>, scope: Option<Scope>, content: Option<bool>) -> Outcome {
    Outcome { picker: Some(Picker { query: query.map(Into::into), scope, content }), ..Outcome::default() }
}

fn search(call: Invocation) -> Result<Outcome> {
    Ok(picker(call.text(), None, Some(true)))
}

fn resume(mut call: Invocation) -> Result<Outcome> {
    let (id, at) = (take(&mut call, "--session"), take(&mut call, "--at"));
    let here = id.is_some() && call.arguments == "--here";
    let Some(typed) = id.as_deref().or(call.text()) else { return Ok(picker(None, None, None)) };
    let typed = typed.strip_prefix('"').and_then(|typed| typed.strip_suffix('"')).unwrap_or(typed);
    let session = match find(&call.agent, &call.folder, &Wanted::Any(typed.to_owned())) {
        Ok(session) => session,
        Err(error) if call.agent.options.scripted => return Err(error),
        // The picker leaves out sessions made by -p, so it could not show all of these.
        Err(Error::Ambiguous { candidates, .. }) if candidates.iter().any(|row| row.scripted) => {
            let row =
                |row: SessionRow| MenuRow::new(row.label, format!("/resume {}", row.id)).described(row.description);
            return Ok(
                Menu { title: "Which session?".to_owned(), rows: candidates.into_iter().map(row).collect() }.into()
            );
        }
        Err(error) => return candidates(&call, typed)?.ok_or(error),
    };
    if !here && place::whereabouts(&session, &call.folder) == Whereabouts::Elsewhere {
        let (id, folder) = (&session.id, session.folder());
        let command = format!("cd {} && {}", text::quote(folder.display()), super::resume_command(id));
        let at = at.map(|at| format!(" --at {at}")).unwrap_or_default();
        return Ok(Outcome {
            text: Some(format!("{} belongs to {}.", called(&session), text::code(folder.display()))),
            actions: Some(vec![Action::new("open", "Open it here", format!("/resume --session {id}{at} --here"))]),
            elsewhere: Some(Elsewhere { folder, session_id: id.clone(), command }),
            ..Outcome::default()
        });
    }
    if let Some(left) = call.session.take().filter(|left| left.id != session.id) {
        call.agent.tasks.spawn(async move { extend::on_close(&left, "resume").await });
    }
    let text = call
        .agent
        .options
        .scripted
        .then(|| format!("Found {}: {}", called(&session), super::resume_command(&session.id)));
    Ok(Outcome { text, open: Some(super::resume(&session, &call.folder, at.map(ItemId))?), ..Outcome::default() })
}

/// The picker on the narrowest scope in which `typed` matches anything.
fn candidates(call: &Invocation, typed: &str) -> Result<Option<Outcome>> {
    for scope in [Scope::Worktree, Scope::Repository, Scope::All] {
        let params =
            ListParams { scope: Some(scope), query: Some(typed.to_owned()), limit: Some(1), ..Default::default() };
        if !super::list(&call.agent, &call.folder, &params)?.sessions.is_empty() {
            return Ok(Some(picker(Some(typed), Some(scope), None)));
        }
    }
    Ok(None)
}

async fn clear(call: Invocation) -> Result<Outcome> {
    let old = call.session()?.clone();
    if let Some(name) = call.text() {
        super::rename(&old, name)?;
    }
    extend::on_close(&old, "clear").await;
    blocking(move || {
        let (state, agent) = (old.state(), &call.agent);
        let kept = state.standing.prompts > 0 || state.facts.name.is_some();
        let folder = Some(old.folder()).filter(|folder| !place::is_gone(folder)).unwrap_or(call.folder);
        let new = agent.create(Facts {
            previous: if kept { Some(old.id.clone()) } else { state.facts.previous.clone() },
            model: state.facts.model_to_pass_on(),
            mode: state.facts.mode,
            dirs: state.facts.dirs.clone(),
            worktree: state.facts.worktree.clone().filter(|_| folder == state.facts.place.folder),
            ..agent.facts(&folder)
        })?;
        if old.mode() == Mode::BypassPermissions {
            new.set_mode(Mode::BypassPermissions)?;
        }
        let mut snapshot = new.follow(None)?;
        if kept && old.log_path().is_some() {
            let back = format!("/resume {}", old.id);
            let notice = format!("Started a fresh session. {} is kept: {}", called(&old), text::code(&back));
            snapshot.notice = Some(snapshot.notice.into_iter().chain([notice]).collect::<Vec<_>>().join("\n\n"));
            snapshot.actions.push(Action::new("previous", "Go back to it", back));
        }
        Ok(Outcome { open: Some(snapshot), ..Outcome::default() })
    })
    .await
}

fn rename(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    let Some(name) = call.text() else {
        let facts = &session.state().facts;
        let now = facts.name.clone().or(facts.title.clone()).unwrap_or_default();
        return Ok(Field::line("The session's name", now).ask(format!("/rename --session {}", session.id)));
    };
    super::rename(&session, name)?;
    Ok(Outcome::say(format!("Renamed to {}.", called(&session))))
}

fn star(mut call: Invocation) -> Result<Outcome> {
    let (session, on) = (target(&mut call)?, call.name == "star");
    session.set(Fact::Starred(on))?;
    Ok(Outcome::say(format!("{} {}.", if on { "Starred" } else { "Unstarred" }, called(&session))))
}

/// Archives a session with a note of what it settled, or with `None` brings it back.
pub fn set_archived(session: &Session, note: Option<&str>) -> Result<()> {
    if note.is_some_and(|note| note.chars().count() > MAX_NOTE) {
        return Err(Error::usage(format!("A note can be {MAX_NOTE} characters at most. Shorten it.")));
    }
    session.set(Fact::Archived(note.map(|note| text::line(note, MAX_NOTE))))
}

fn archive(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    let (id, note) = (&session.id, call.text().map(str::to_owned).or(session.state().facts.archived.clone()));
    set_archived(&session, Some(note.as_deref().unwrap_or_default()))?;
    if call.arguments.is_empty() && call.input.is_none() && !call.agent.options.scripted {
        let field = Field::line("Archived. What did it settle? (optional)", note.unwrap_or_default());
        return Ok(field.ask(format!("/archive --session {id}")));
    }
    let undo = Action::new("undo", "Unarchive", format!("/unarchive --session {id}"));
    Ok(Outcome { actions: Some(vec![undo]), ..Outcome::say(format!("Archived {}.", called(&session))) })
}

fn unarchive(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    set_archived(&session, None)?;
    Ok(Outcome::say(format!("Unarchived {}.", called(&session))))
}
