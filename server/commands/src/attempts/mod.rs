//! Commands that try a request several ways, keep the best and discard the rest.

mod discard;
mod keep;
mod overview;
mod try_arguments;
mod try_command;
mod verdict;
mod wording;

pub(crate) use discard::Discard;
pub(crate) use keep::Keep;
pub(crate) use overview::{buttons, overview};
use tine_session::{Result, Session};

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[listed::<try_command::Try>(), listed::<Keep>(), listed::<Discard>()];

/// A frontend hears of a turn's end a moment before the session's view has it, so this waits for the view to catch up.
fn has_turn(session: &Session) -> Result<bool> {
    session.refresh().wait()?;
    Ok(session.view().draft.is_some())
}
