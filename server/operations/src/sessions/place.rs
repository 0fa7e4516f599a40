//! Which project a session belongs to, and moving it to another folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_engine::bookkeeping::is_gone;
use tine_engine::supervisor::with_lock_blocking;
use tine_protocol::SessionId;
use tine_session::{Client, Host, Result, Session};
use tine_store::catalog::Row;
use tine_store::record::{Fact, Note, Origin, Place, Topic};

use crate::branches::worktree;

/// Whether the session works in this folder, or added it.
pub(super) fn is_listed_in(row: &Row, place: &Place) -> bool {
    row.is_in(place) || row.dirs.contains(&place.folder)
}

/// The same, or it works anywhere in this repository.
pub(super) fn is_in_project(row: &Row, place: &Place) -> bool {
    is_listed_in(row, place) || (row.repository.is_some() && row.repository == place.repository)
}

/// Where a session's folder is, seen from the one that the user is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    Here,
    Renamed,
    Gone,
    /// Its worktree was discarded, and can be brought back.
    Discarded,
    /// Another folder of this project.
    Near,
    Elsewhere,
}

pub fn whereabouts(session: &Session, folder: &Path) -> Whereabouts {
    let facts = &session.state().facts;
    let recorded = &facts.place;
    if recorded.folder == folder {
        return Whereabouts::Here;
    }
    let here = Place::of(folder);
    let added = facts.dirs.iter().chain(&facts.launch.dirs).any(|dir| dir == folder);
    let is_copy = worktree::of(facts).is_some_and(|own| own.sources.iter().any(|top| folder.starts_with(top)));
    if worktree::is_discarded(session.host(), facts) {
        Whereabouts::Discarded
    } else if here.is_same_folder(recorded) {
        Whereabouts::Renamed
    } else if is_gone(&recorded.folder) {
        Whereabouts::Gone
    } else if added || is_copy || (here.repository.is_some() && here.repository == recorded.repository) {
        Whereabouts::Near
    } else {
        Whereabouts::Elsewhere
    }
}

/// Makes the session work in `folder`, and tells the model.
pub fn move_to(session: &Session, folder: &Path) -> Result<()> {
    let old = session.state().facts.place.clone();
    let new = Place::of(folder);
    let note = format!(
        "The session has moved from {} to {}. Use paths under the new folder, and read a file again before you edit it.",
        old.folder.display(),
        folder.display()
    );
    if new.is_same_folder(&old) {
        worktree::follow_rename(&session.client, &old.folder, folder)?;
    } else {
        // Only the folder that was made for the session may ever be removed with it.
        session.set(Fact::Worktree(None)).wait()?;
    }
    session.set(Fact::Place(new)).wait()?;
    session.tell(Note::new(Topic::Event, "Moved", note)).wait()
}

/// The same unless a turn is running. The session then takes the settings of its new folder.
pub fn move_idle(session: &Session, folder: &Path) -> Result<()> {
    with_lock_blocking(session, |_| {
        move_to(session, folder)?;
        session.configure().wait()?;
        Ok(())
    })
}

/// If `folder` is the session's own under a new name, records that.
pub fn follow_rename(session: &Session, folder: &Path) -> Result<()> {
    if whereabouts(session, folder) == Whereabouts::Renamed { move_to(session, folder) } else { Ok(()) }
}

/// The folder may have been cloned afresh, or have become a repository.
pub fn refresh_place(session: &Session) -> Result<()> {
    session.set(Fact::Place(Place::of(&session.folder()))).wait()
}

fn sessions_by_folder(host: &Host) -> Result<BTreeMap<PathBuf, Vec<SessionId>>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for row in host.store.catalog()?.rows {
        let is_discarded = !row.dirs.is_empty() && worktree::is_discarded(host, &row.facts());
        if row.used && row.origin != Origin::Subagent && !is_discarded {
            folders.entry(row.folder).or_default().push(row.id);
        }
    }
    Ok(folders)
}

/// The folders that no longer exist, each with its sessions.
pub fn gone_folders(host: &Host) -> Result<BTreeMap<PathBuf, Vec<SessionId>>> {
    let mut folders = sessions_by_folder(host)?;
    folders.retain(|folder, _| folder.is_absolute() && is_gone(folder));
    Ok(folders)
}

/// Moves every session of the folder `old` to `new`, and gives their number.
pub fn adopt(client: &Arc<Client>, old: &Path, new: &Path) -> Result<usize> {
    if old == new {
        return Ok(0);
    }
    let ids = sessions_by_folder(&client.host)?.remove(old).unwrap_or_default();
    for id in &ids {
        let session = client.open(id)?;
        with_lock_blocking(&session, |_| move_to(&session, new))?;
    }
    Ok(ids.len())
}
