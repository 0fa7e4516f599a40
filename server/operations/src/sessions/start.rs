//! Starting a session.

use std::path::Path;
use std::sync::Arc;

use tine_engine::bookkeeping::is_gone;
use tine_protocol::Mode;
use tine_session::{Client, Result, Session};
use tine_store::record::Facts;

use crate::name::check_name;

pub fn start(client: &Arc<Client>, folder: &Path, name: Option<&str>) -> Result<Session> {
    let name = name.map(check_name).transpose()?.flatten();
    client.create(Facts { name, ..client.facts(folder) })
}

/// Whether the user might want to come back to it.
pub fn is_worth_keeping(session: &Session) -> bool {
    let state = session.state();
    state.carried.prompts > 0 || state.facts.name.is_some()
}

/// Starts an empty session with the model, mode and folders of `old`. It works in `fallback` if that folder is gone.
pub fn start_after(old: &Session, fallback: &Path) -> Result<Session> {
    let facts = &old.state().facts;
    let own = facts.place.folder.as_path();
    let folder = if is_gone(own) { fallback } else { own };
    let new = old.client.create(Facts {
        previous: if is_worth_keeping(old) { Some(old.id().clone()) } else { facts.previous.clone() },
        model: facts.model_to_pass_on(),
        mode: facts.mode,
        dirs: facts.dirs.clone(),
        worktree: if folder == own { facts.worktree.clone() } else { None },
        ..old.client.facts(folder)
    })?;
    if old.mode() == Mode::BypassPermissions {
        new.set_mode(Mode::BypassPermissions).wait()?;
    }
    Ok(new)
}
