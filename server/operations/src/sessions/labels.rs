//! What a session goes by: its id, its name, and the note that it was archived with.

use tine_protocol::SessionId;
use tine_session::{Error, Result, Session, text};
use tine_store::record::Fact;

use crate::name::check_name;

/// The most characters in an id that the caller chooses.
pub const MAX_ID: usize = 256;
/// The most characters in the note of an archived session.
const MAX_NOTE: usize = 2_000;

/// The shell command that resumes a session.
pub fn resume_command(id: &SessionId) -> String {
    format!("tine -r {id}")
}

/// An id that the caller chose, as it is stored.
pub(super) fn check_id(alias: &str) -> Result<&str> {
    let fault = match alias.trim() {
        "" => "is empty".to_owned(),
        alias if alias.chars().count() > MAX_ID => format!("is longer than {MAX_ID} characters"),
        alias if alias.contains(char::is_control) => "has a control character".to_owned(),
        alias if alias.split('/').any(|part| part == "..") => "looks like a path".to_owned(),
        alias => return Ok(alias),
    };
    Err(Error::usage(format!("That session ID {fault}. Choose one such as review-20270101.")))
}

pub fn rename(session: &Session, name: &str) -> Result<()> {
    let name = check_name(name)?.ok_or_else(|| Error::usage("The name is empty. Give one, such as auth-refactor."))?;
    session.set(Fact::Name(Some(name))).wait()
}

/// Archives a session with a note of what it settled, or with `None` brings it back.
pub fn set_archived(session: &Session, note: Option<&str>) -> Result<()> {
    if note.is_some_and(|note| note.chars().count() > MAX_NOTE) {
        return Err(Error::usage(format!("A note can be {MAX_NOTE} characters at most. Shorten it.")));
    }
    session.set(Fact::Archived(note.map(|note| text::line(note, MAX_NOTE)))).wait()
}
