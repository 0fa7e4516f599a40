//! The session that a command's BRANCH argument means.

use tine_operations::attempts::latest_round;
use tine_operations::branches::family;
use tine_operations::sessions::Wanted;
use tine_session::{Result, Session};

use crate::sessions::find;

/// An attempt of the last `/try` by its number, a relative by its id or name, or else any session that the words name.
pub fn named(session: &Session, wanted: &str) -> Result<Session> {
    if let Ok(number) = wanted.parse::<u32>() {
        let has_number =
            |attempt: &Session| attempt.state().facts.work.attempt.as_ref().is_some_and(|own| own.number == number);
        if let Some(attempt) = latest_round(session)?.into_iter().find(has_number) {
            return Ok(attempt);
        }
    }
    match family::relative(session, wanted)? {
        Some(relative) => Ok(relative),
        None => find(&session.client, &session.folder(), &Wanted::Any(wanted.to_owned())),
    }
}
