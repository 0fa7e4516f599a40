//! Checkpoints around tool calls, and taking changes back.
//!
//! Each call's changes are a `files` record. Going back reverts all that follow a point in the session's [`timeline`].

mod background;
mod blame;
mod buffers;
mod capture;
mod changes;
mod git;
mod menus;
pub(crate) mod operation;
mod record;
pub(crate) mod report;
pub(crate) mod restore;
pub(crate) mod review;
mod settings;
pub(crate) mod timeline;
pub(crate) mod undo;
mod upkeep;

pub(crate) use background::record_background;
pub use blame::{Author, BlamedLine, blame, blame_text, parse_place, show_conversation};
pub use capture::on_saved;
pub use capture::{TurnState, WorkspaceState};
pub(crate) use capture::{around, edited_files, on_turn_end, on_turn_start};
pub use operation::{checkpoints, rewind, undo};
pub use report::{describe_files, failures, headline, plain, restore_named};
pub(crate) use settings::{policy, store};
pub use upkeep::recover;
pub(crate) use upkeep::release;

use crate::Error;
use crate::commands::Command;

pub const COMMANDS: &[Command] = &[
    Command::new("rewind", "[N|undo|redo]", "Go back to before a prompt: code, conversation or both", menus::rewind),
    Command::new("changes", "[--turn]", "See what this session changed, and revert a file or a hunk", changes::changes),
    Command::new("blame", "FILE[:LINE]", "Find the session and prompt that wrote a line", blame::command),
];

impl From<tine_checkpoint::Error> for Error {
    fn from(error: tine_checkpoint::Error) -> Self {
        Self::failed(error)
    }
}
