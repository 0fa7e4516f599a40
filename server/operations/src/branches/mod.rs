//! Continuing a conversation along a second path, and bringing what was done there back.

pub mod apply;
mod branch;
pub mod compare;
pub mod family;
mod names;
pub mod report_back;
mod transfer;
pub mod worktree;

pub use branch::{Branched, branch, branch_for_selection, branch_from, selection_parent};
