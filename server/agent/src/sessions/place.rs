//! Which project a session belongs to, and moving it to another folder.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Menu, MenuRow, Outcome};
use tine_store::catalog::Row;
use tine_store::record::{Fact, Note, Origin, Place, Topic};

use crate::commands::Invocation;
use crate::{Agent, Error, Result, Session, text};

/// Whether the session works in this folder, or added it.
pub(super) fn is_listed_in(row: &Row, place: &Place) -> bool {
    row.is_in(place) || row.dirs.contains(&place.folder)
}

/// The same, or it works anywhere in this repository.
pub(super) fn is_in_project(row: &Row, place: &Place) -> bool {
    is_listed_in(row, place) || row.repository.is_some() && row.repository == place.repository
}

/// A folder that only cannot be read is not gone.
pub(super) fn is_gone(folder: &Path) -> bool {
    match folder.metadata() {
        Ok(metadata) => !metadata.is_dir(),
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}

/// Where a session's folder is, seen from the one that the user is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whereabouts {
    Here,
    Renamed,
    Gone,
    /// Another folder of this project.
    Near,
    Elsewhere,
}

pub(super) fn whereabouts(session: &Session, folder: &Path) -> Whereabouts {
    let facts = &session.state().facts;
    let recorded = &facts.place;
    if recorded.folder == folder {
        return Whereabouts::Here;
    }
    let here = Place::of(folder);
    let added = facts.dirs.iter().chain(&facts.launch.dirs).any(|dir| dir == folder);
    if here.is_same_folder(recorded) {
        Whereabouts::Renamed
    } else if is_gone(&recorded.folder) {
        Whereabouts::Gone
    } else if added || here.repository.is_some() && here.repository == recorded.repository {
        Whereabouts::Near
    } else {
        Whereabouts::Elsewhere
    }
}

pub(super) fn move_to(session: &Session, folder: &Path) -> Result<()> {
    let (old, new) = (session.state().facts.place.clone(), Place::of(folder));
    let note = format!(
        "The session has moved from {} to {}. Use paths under the new folder, and read a file again before you edit it.",
        old.folder.display(),
        folder.display()
    );
    // Only the folder that was made for the session may ever be removed with it.
    if new.is_same_folder(&old) {
        crate::branches::worktree::follow_rename(&session.agent, &old.folder, folder)?;
    } else {
        session.set(Fact::Worktree(None))?;
    }
    session.set(Fact::Place(new))?;
    session.tell(Note::new(Topic::Event, "Moved", note))
}

/// If `folder` is the session's own under a new name, records that.
pub fn follow_rename(session: &Session, folder: &Path) -> Result<()> {
    if whereabouts(session, folder) == Whereabouts::Renamed { move_to(session, folder) } else { Ok(()) }
}

/// The folder may have been cloned afresh, or have become a repository.
pub(crate) fn refresh_place(session: &Session) -> Result<()> {
    session.set(Fact::Place(Place::of(&session.folder())))
}

/// An error that says what to do if the session's folder is gone.
pub(crate) fn check_folder(session: &Arc<Session>) -> Result<()> {
    let folder = session.folder();
    if is_gone(&folder) {
        let folder = folder.display();
        return Err(Error::failed(format!(
            "This session's folder, {folder}, is gone. `/move FOLDER` gives it another."
        )));
    }
    Agent::folder(&folder).map(drop)
}

/// `/move [FOLDER]`
pub(super) fn move_command(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let named = call.text().map(|typed| super::commands::path(&call, typed));
    let folder = Agent::folder(named.as_ref().unwrap_or(&call.folder))?;
    if folder == session.folder() {
        return Ok(Outcome::say(format!("This session already works in {}.", text::code(folder.display()))));
    }
    let _hold = session.hold()?;
    move_to(session, &folder)?;
    session.configure()?;
    Ok(Outcome::say(format!("Tools now work in {}.", text::code(folder.display()))))
}

/// `/adopt [FOLDER]`: for a project that was copied or moved to another disk, and so cannot be recognized.
pub(super) fn adopt_command(call: Invocation) -> Result<Outcome> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for row in call.agent.store.catalog()?.rows.into_iter().filter(|row| row.used && row.origin != Origin::Subagent) {
        folders.entry(row.folder).or_default().push(row.id);
    }
    let Some(old) = call.text().map(|typed| super::commands::path(&call, typed)) else {
        let gone = folders.iter().filter(|(folder, _)| folder.is_absolute() && is_gone(folder));
        let rows = gone.map(|(folder, ids)| {
            MenuRow::new(folder.display().to_string(), format!("/adopt {}", text::quote(folder.display())))
                .described(text::count(ids.len(), "session"))
        });
        let menu = Menu { title: "Bring here the sessions of a folder that is gone".to_owned(), rows: rows.collect() };
        return Ok(if menu.rows.is_empty() {
            Outcome::say("Every session's folder still exists.")
        } else {
            menu.into()
        });
    };
    let ids = folders.remove(&old).filter(|_| old != call.folder).ok_or_else(|| {
        Error::usage(format!("There are no sessions to bring from {}. `/adopt` lists the folders.", old.display()))
    })?;
    for id in &ids {
        let hold = call.agent.open(id)?.hold()?;
        move_to(&hold.session, &call.folder)?;
    }
    Ok(Outcome::say(format!("Moved {} here from {}.", text::count(ids.len(), "session"), text::code(old.display()))))
}
