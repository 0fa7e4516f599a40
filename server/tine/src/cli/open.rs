//! From flags to the session that they mean.

use std::path::Path;
use std::sync::Arc;

use tine_commands::sessions::{find_with_notice, rehome};
use tine_operations::branches;
use tine_operations::sessions::{self, Wanted};
use tine_protocol::BranchParams;
use tine_session::{Client, Error, Result, Session};

use super::{Arguments, output};

/// `None` for a new session, and for a bare `-r`, which asks for the picker.
pub fn wanted(arguments: &Arguments) -> Option<Wanted> {
    if let Some(typed) = &arguments.resume
        && !typed.is_empty()
    {
        Some(Wanted::Any(typed.clone()))
    } else if let Some(pull_request) = &arguments.from_pr {
        Some(Wanted::PullRequest(pull_request.clone()))
    } else if arguments.continue_ {
        Some(Wanted::Latest)
    } else if arguments.names_a_session() {
        None
    } else {
        arguments.session_id.clone().map(Wanted::Chosen)
    }
}

/// Finds or starts the session, and applies the flags to it. This blocks.
pub fn open(client: &Arc<Client>, folder: &Path, arguments: &Arguments) -> Result<Session> {
    let Some(wanted) = wanted(arguments) else {
        if arguments.fork_session {
            return Err(Error::usage("--fork-session needs a session to fork: add -c or -r."));
        }
        // With a worktree, this session stays in the folder as its parent, and the name is the branch's.
        let name = if arguments.worktree.is_some() { None } else { arguments.name.as_deref() };
        return apply(sessions::start(client, folder, name)?, arguments);
    };
    let (session, notice) = find_with_notice(client, folder, &wanted)?;
    if let Some(notice) = notice {
        output::warn(&notice);
    }
    // The flags need the settings of a folder that exists.
    if let Some(news) = rehome(&session, folder) {
        output::warn(&news);
    }
    apply(session, arguments)
}

/// Applies `--worktree`, `--fork-session`, `-n`, `--permission-mode`, `--model` and `--profile`. This blocks.
pub fn apply(mut session: Session, arguments: &Arguments) -> Result<Session> {
    let fork_id = if arguments.names_a_session() { arguments.session_id.as_deref() } else { None };
    if let Some(name) = &arguments.worktree {
        session = enter_worktree(&session, arguments.name.as_ref().unwrap_or(name))?;
    } else if arguments.fork_session {
        session = fork(&session, arguments.name.clone(), fork_id)?;
    } else if fork_id.is_some() {
        return Err(Error::usage("Beside -c, -r or --from-pr, --session-id names a fork. Add --fork-session."));
    } else if let Some(name) = &arguments.name {
        sessions::rename(&session, name)?;
    }
    if let Some(mode) = arguments.mode() {
        session.set_mode(mode).wait()?;
    }
    tine_engine::model::apply_launch(&session)?;
    Ok(session)
}

fn enter_worktree(session: &Session, name: &str) -> Result<Session> {
    output::warn("Making a worktree…");
    let params = BranchParams { name: Some(name.to_owned()), worktree: Some(true), ..BranchParams::default() };
    let branched = branches::branch(session, &params)?;
    let folder = branched.session.folder();
    let lack = if branched.lacks_packages { ", without its installed packages, which are too large" } else { "" };
    output::warn(&format!(
        "Working in {}{lack}. /keep brings its changes here; /discard removes it.",
        folder.display()
    ));
    Ok(branched.session)
}

fn fork(session: &Session, name: Option<String>, id: Option<&str>) -> Result<Session> {
    // The id is checked first, so that a refusal leaves no branch behind.
    let alias = id.map(|id| sessions::unused_id(session, id)).transpose()?;
    let fork = branches::branch(session, &BranchParams { name, ..BranchParams::default() })?.session;
    if let Some(alias) = alias {
        fork.set(alias).wait()?;
    }
    Ok(fork)
}
