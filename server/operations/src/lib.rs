//! What can be done with sessions apart from a turn: finding, resuming, branching, rewinding, applying and upkeep.
//!
//! Operations take types and give types. The crate `tine-commands` words their results. Unless one is `async`, it blocks.

pub mod attempts;
pub mod branches;
mod name;
pub mod review;
pub mod rewind;
pub mod sessions;
