//! The session that a command's BRANCH argument means.

use tine_operations::branches::family;
use tine_operations::sessions::Wanted;
use tine_session::{Result, Session};

use crate::sessions::find;

/// A relative by its id or name, or else any session that the words name.
pub fn named(session: &Session, wanted: &str) -> Result<Session> {
    match family::relative(session, wanted)? {
        Some(relative) => Ok(relative),
        None => find(&session.client, &session.folder(), &Wanted::Any(wanted.to_owned())),
    }
}
