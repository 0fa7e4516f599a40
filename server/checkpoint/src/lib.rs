//! File snapshots and restore. Everything here blocks, and knows nothing of conversations.
//!
//! A [`Turn`] opens a [`Span`] around each tool call, and the span yields the [`Change`]s that were the call's own.
//! The caller stores them. Later it turns a list of them into a [`Plan`], shows it, and applies it.

mod attribution;
mod background;
mod baseline;
mod blame;
mod change;
mod command;
mod contrast;
mod disk;
mod error;
mod eviction;
pub mod ignores;
mod in_ignored;
mod journal;
mod mailbox;
mod merge;
mod named;
mod newly_ignored;
mod pack;
mod plan;
mod planner;
mod policy;
mod restore;
mod review;
mod root_store;
mod rules;
mod scan;
mod shelf;
mod span;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod turn;
mod uncaptured;
mod unfinished;
mod versions;

pub use blame::Edit;
pub use change::{BlobId, Change, Reason, Version, squash};
pub use contrast::Contrast;
pub use error::{Error, Result};
pub use in_ignored::{InIgnored, MAX_IGNORED_ENTRIES};
pub use merge::carry_over;
pub use named::Named;
pub use plan::{Choice, Plan, PlannedFile, Scope, State};
pub use policy::{Hidden, Limits, Policy, Writer, is_metadata};
pub use restore::Restored;
pub use review::{ReviewStep, Unreviewed, UnreviewedHunk};
pub use root_store::Checkpoints;
pub use span::Span;
pub use text::{Hunk, diff, diff_pieces};
pub use turn::Turn;
pub use uncaptured::mark_only_copies;
