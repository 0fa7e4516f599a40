//! Where things stood in a session that the user comes back to. No model is asked.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use tine_config::git::Repo;
use tine_engine::bookkeeping::launch_flags;
use tine_session::{Result, Session};
use tine_store::State;
use tine_store::record::{Kind, LaunchFlags};

pub struct Recap {
    /// In milliseconds since 1970.
    pub last_active: i64,
    /// Those of the files that the session read or wrote which have changed or gone since.
    pub changed_since: Vec<PathBuf>,
    /// The git branch that is checked out now.
    pub git_branch: Option<String>,
}

/// The flags that the session last ran with, and that this process was not given.
pub fn lacking_flags(session: &Session) -> LaunchFlags {
    let facts = &session.state().facts;
    let now = launch_flags(&session.host().launch);
    let mut lacking = facts.launch.clone();
    lacking.names.retain(|name| !now.names.contains(name));
    lacking.dirs.retain(|dir| !now.dirs.contains(dir) && !facts.dirs.contains(dir));
    lacking
}

/// `None` if nothing has happened in the session.
pub fn recap(session: &Session) -> Result<Option<Recap>> {
    let Some(last_active) = last_active(session)? else { return Ok(None) };
    Ok(Some(Recap {
        last_active,
        changed_since: changed_since(&session.state(), last_active),
        git_branch: Repo::find(&session.folder()).and_then(|repo| repo.branch()),
    }))
}

fn last_active(session: &Session) -> Result<Option<i64>> {
    let mut history = session.history();
    while let Some(node) = history.step()? {
        if matches!(node.head.kind, Kind::Prompt | Kind::Reply | Kind::Result | Kind::Files | Kind::Rewind) {
            return Ok(Some(node.head.time));
        }
    }
    Ok(None)
}

fn changed_since(state: &State, time: i64) -> Vec<PathBuf> {
    let touched = &state.carried.touched;
    let changed = &state.carried.changed;
    let time = UNIX_EPOCH + Duration::from_millis(time.max(0) as u64 + 1);
    let files = touched.iter().rev().chain(changed.iter().rev().filter(|path| !touched.contains(path)));
    let differs = |path: &&PathBuf| match path.metadata().and_then(|metadata| metadata.modified()) {
        Ok(modified) => modified > time,
        // The session may have removed it itself.
        Err(_) => !changed.contains(path),
    };
    files.filter(|path| path.starts_with(&state.facts.place.folder)).filter(differs).cloned().collect()
}
