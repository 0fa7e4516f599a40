//! A folder of its own for a branch, an attempt or a subagent: a copy of the project that is ready to work in.
//!
//! A [`Source`] is the project as it is now. It makes a [`Made`] worktree, which a session then enters. Everything here
//! blocks.

mod contents;
mod copy;
mod git;
mod guard;
mod links;
mod make;
mod place;
mod python;
mod removal;
mod setup;
mod source;

pub(crate) use guard::Hook;
pub use make::{Made, Watcher};
pub(crate) use place::environment;
pub use place::{changes, changes_in, is_discarded, of, roots};
pub(crate) use removal::sweep;
pub use removal::{remove, shelve_and_remove};
pub use source::{Packages, Source};
