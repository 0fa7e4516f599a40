//! Deleting a session, with its subagents, long output and checkpoints.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Menu, MenuRow, Outcome, SessionId};
use tine_store::Family;
use tine_store::catalog::Row;
use tine_store::record::Origin;

use super::commands::{called, target};
use crate::branches::worktree;
use crate::commands::Invocation;
use crate::{Error, Result, Session, rewind, text};

/// The subagents that a session started, and those that they started.
pub(super) fn subagents(rows: &[Row], session: &SessionId) -> Vec<SessionId> {
    let all: Vec<_> = rows.iter().filter(|row| row.origin == Origin::Subagent).collect();
    let (mut found, mut next) = (vec![session.clone()], 0);
    while let Some(parent) = found.get(next).cloned() {
        let started = all.iter().filter(|row| row.parent.as_ref() == Some(&parent) && row.id != *session);
        found.extend(started.map(|row| row.id.clone()));
        next += 1;
    }
    found.split_off(1)
}

pub fn delete(session: &Arc<Session>) -> Result<()> {
    let store = &session.agent.store;
    let deleted = remove(session, &store.catalog()?.rows);
    deleted.and(store.purge_catalog().map_err(Into::into))
}

/// The caller purges the catalog.
pub(super) fn remove(session: &Arc<Session>, rows: &[Row]) -> Result<()> {
    let agent = &session.agent;
    super::check_persists(agent)?;
    session.refresh()?;
    if session.status() != tine_protocol::Status::Idle {
        return Err(Error::Busy);
    }
    worktree::check_removable(session)?;
    let facts = session.state().facts.clone();
    let ids = [vec![session.id.clone()], subagents(rows, &session.id)].concat();
    // Its own log goes last, so that no subagent outlives it after a crash.
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for (family, id) in ids.iter().filter_map(|id| Some((Family::of(id)?, id))) {
        families.entry((family == session.family, family)).or_default().push(id.clone());
    }
    for ((_, family), ids) in &families {
        let erase_the_rest = |staying| {
            ids.iter().try_for_each(|id| erase(&agent.spill(id)))?;
            rewind::release(agent, family, staying, &facts.place.folder)
        };
        if !agent.store.delete(family, ids, erase_the_rest)? {
            return Err(Error::Busy);
        }
    }
    agent.sessions().iter().filter(|open| ids.contains(&open.id)).for_each(|open| open.wake());
    worktree::remove_if_unused(agent, &facts)
}

fn erase(folder: &Path) -> Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::failed(format!("Cannot remove {}: {error}. Fix that, then delete again.", folder.display())))
        }
        _ => Ok(()),
    }
}

/// `/delete [--yes]`
pub(super) fn command(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    let (id, name) = (&session.id, called(&session));
    match call.arguments.as_str() {
        "--yes" | "-y" => delete(&session).map(|()| Outcome::say(format!("Deleted {name}."))),
        "--no" => Ok(Outcome::say(format!("Kept {name}."))),
        "" => {
            worktree::check_removable(&session)?;
            let rows = vec![
                MenuRow::new("Keep it", format!("/delete --session {id} --no")),
                MenuRow::new("Delete it", format!("/delete --session {id} --yes"))
                    .described("With its checkpoints. Its branches stay."),
            ];
            Ok(Menu { title: format!("Delete \"{}\" for good?", text::line(&session.state().label(), 80)), rows }
                .into())
        }
        named => {
            let (named, yes) = named.strip_suffix(" --yes").map_or((named, ""), |named| (named, "--yes"));
            let other = super::find(&call.agent, &call.folder, &super::Wanted::Any(named.to_owned()))?;
            command(Invocation { arguments: format!("--session {} {yes}", other.id), ..call })
        }
    }
}
