//! The session that the chat starts on, and the command that returns to the one that it ends on.

use tine_commands::{Caller, view};
use tine_engine::checkpoints;
use tine_operations::sessions::{self, Wanted};
use tine_protocol::{Picker, Snapshot, Welcome};
use tine_session::{Error, Result, Session, text};

use crate::cli::{Arguments, open};

/// What the chat shows first.
pub struct Opening {
    pub session: Session,
    pub snapshot: Snapshot,
    pub welcome: Option<Welcome>,
    /// Present when the flags leave the session for the user to pick.
    pub picker: Option<Picker>,
    pub recovered: Option<String>,
}

/// This blocks.
pub fn open_first(caller: &Caller, arguments: &Arguments) -> Result<Opening> {
    let Caller { client, feed, folder } = caller;
    let picker = |query: &str| Some(Picker { query: Some(query.to_owned()), ..Picker::default() });
    let wanted = open::wanted(arguments);
    let (opened, picker) = if arguments.resume.as_deref() == Some("") {
        (None, picker(""))
    } else {
        match (open::open(client, folder, arguments), &wanted) {
            (Err(Error::Ambiguous { .. }), Some(Wanted::Any(name))) => (None, picker(name)),
            (Err(Error::Ambiguous { .. }), _) => (None, picker("")),
            (session, _) => (Some(session?), None),
        }
    };
    let resumed = opened.is_some() && wanted.is_some();
    let session = opened.map_or_else(|| sessions::start(client, folder, None), Ok)?;
    let snapshot = if resumed {
        tine_commands::sessions::resume(feed, &session, folder, None)?
    } else {
        feed.follow(&session, None)?
    };
    let welcome =
        if resumed || picker.is_some() { None } else { Some(tine_commands::models::welcome(client, folder)?) };
    let recovered = checkpoints::recover(client, &session.folder())?;
    Ok(Opening { session, snapshot, welcome, picker, recovered })
}

/// By its name, if that finds this session and no other. `None` while there is nothing to resume. This blocks.
pub fn resume_command(caller: &Caller, session: &Session) -> Option<String> {
    let info = view::info(&session.view());
    let by_id = info.resume_command?;
    let Some(name) = info.name.filter(|name| !name.starts_with('-')) else { return Some(by_id) };
    match sessions::find(&caller.client, &caller.folder, &Wanted::Any(name.clone())) {
        Ok(found) if found.id() == session.id() => Some(format!("tine -r {}", text::quote(name))),
        _ => Some(by_id),
    }
}
