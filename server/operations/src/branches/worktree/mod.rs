//! A branch's own git worktree: making it as a copy of the present, and removing it when that loses nothing.

mod copy;
mod create;
mod place;
mod remove;

pub(super) use create::{create, moved_note};
pub(super) use place::beside;
pub use place::{follow_rename, of};
pub use remove::{check_removable, remove_if_unused};
