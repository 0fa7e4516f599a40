//! Deleting a session, with its subagents, long output and checkpoints.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tine_engine::{checkpoints, saved_output};
use tine_export::Subagents;
use tine_protocol::{SessionId, Status};
use tine_session::{Client, Error, Host, Result, Session};
use tine_store::record::{Facts, Origin};
use tine_store::{EntryId, Family};

use crate::branches::worktree;

/// For what would change the store behind the back of `--no-session-persistence`.
pub(super) fn check_persists(host: &Host) -> Result<()> {
    if host.store.persists() {
        return Ok(());
    }
    Err(Error::usage("With --no-session-persistence the stored sessions are left as they are. Run this without it."))
}

/// Comes before any deletion, since what a crash left of a session's calls has to go with it. If that put files back,
/// it gives the news that the user must hear.
pub(super) fn prepare(client: &Arc<Client>, folder: &Path) -> Result<Option<String>> {
    check_persists(&client.host)?;
    checkpoints::recover(client, folder)
}

/// If files that a crash left half restored were put back first, it gives the news that the user must hear.
pub fn delete(session: &Session) -> Result<Option<String>> {
    let store = &session.host().store;
    let recovered = prepare(&session.client, &session.folder())?;
    session.refresh().wait()?;
    if session.view().status() != Status::Idle {
        return Err(Error::Busy);
    }
    worktree::check_removable(session)?;
    let rows = store.catalog()?.rows;
    let doomed = [(session.id(), session.state().facts.clone())];
    let removed = remove(&session.client, &doomed, &Subagents::among(&rows), &HashMap::new());
    // A deletion that failed halfway has removed something too.
    let purged = store.purge_catalog();
    removed?;
    purged?;
    Ok(recovered)
}

/// Deletes sessions of one family at one stroke, unless any has gone on from its entry in `last`. The caller has checked
/// their worktrees, and purges the catalog.
pub(super) fn remove(
    client: &Arc<Client>,
    doomed: &[(&SessionId, Facts)],
    subagents: &Subagents<'_>,
    last: &HashMap<&SessionId, EntryId>,
) -> Result<()> {
    let Some((first, facts)) = doomed.first() else { return Ok(()) };
    let host = &client.host;
    let ids = doomed.iter().flat_map(|(id, _)| subagents.of(id).into_iter().chain([SessionId::clone(id)]));
    let mut families = by_family(ids);
    let isolated = isolated_subagents(client, &families)?;
    // Their own log goes last, so that no subagent outlives them after a crash.
    let own = Family::of(first).and_then(|family| families.remove_entry(&family));
    let is_branch = doomed.iter().any(|(_, facts)| facts.parent.is_some());
    for (family, ids) in families.into_iter().chain(own) {
        let erase_the_rest = |staying| {
            saved_output::release(host, &family, &ids, is_branch)?;
            checkpoints::release(host, &family, staying, &facts.place.folder)
        };
        if !host.store.delete(&family, &ids, last, erase_the_rest)? {
            return Err(Error::Busy);
        }
        for open in ids.iter().filter_map(|id| client.opened(id)) {
            // This tells its listeners that it is gone, and for the same reason it fails.
            _ = open.refresh().wait();
        }
    }
    // This removes what killed processes left of their presence, which names the session and its commands.
    host.store.presences(None)?;
    for facts in isolated.iter().chain(doomed.iter().map(|(_, facts)| facts)) {
        worktree::remove_if_unused(client, facts)?;
    }
    Ok(())
}

/// The facts of those that have worktrees of their own. It fails if one of those has work that would be lost.
fn isolated_subagents(client: &Arc<Client>, doomed: &BTreeMap<Family, HashSet<SessionId>>) -> Result<Vec<Facts>> {
    let mut found = Vec::new();
    for (family, ids) in doomed.iter().filter(|(_, ids)| ids.len() > 1) {
        for row in client.host.store.family(family)? {
            if ids.contains(&row.id) && row.origin == Origin::Subagent && worktree::is_own(&row) {
                worktree::check_removable(&client.open(&row.id)?)?;
                found.push(row.facts());
            }
        }
    }
    Ok(found)
}

fn by_family(ids: impl Iterator<Item = SessionId>) -> BTreeMap<Family, HashSet<SessionId>> {
    let mut families = BTreeMap::<_, HashSet<_>>::new();
    for id in ids {
        if let Some(family) = Family::of(&id) {
            families.entry(family).or_default().insert(id);
        }
    }
    families
}
