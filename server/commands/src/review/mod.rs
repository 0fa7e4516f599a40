//! Reviewing changes in the files themselves: what an editor draws, and the commands behind its buttons.

mod comment;
mod edit_here;
mod keep;
mod marks;
mod navigate;
mod place;
mod revert;

pub use marks::review;

use tine_protocol::Outcome;

use crate::Invocation;
use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<keep::Keep>(),
    listed::<revert::Revert>(),
    listed::<navigate::NextChange>(),
    listed::<navigate::PreviousChange>(),
    listed::<navigate::ShowChange>(),
    listed::<comment::Comment>(),
    listed::<comment::Comments>(),
    listed::<edit_here::EditHere>(),
    listed::<edit_here::StopEdit>(),
];

/// An editor shows what was done by its marks. Any other client is told.
fn shown_in_files(call: &Invocation, done: &str) -> Outcome {
    if call.client.editor.is_some() { Outcome::default() } else { Outcome::say(done) }
}
