//! Trying one request several ways at once, each in a branch with a worktree of its own.
//!
//! A [`Request`] becomes a [`Plan`], which [`start`] runs as a *round* under the parent's turn lock. Each attempt's
//! session records how it ended, so a [`Standing`] can be read at any time afterwards.

mod approvals;
mod attempt;
mod plan;
mod round;
mod standing;

pub use plan::{MAX_ATTEMPTS, Plan, Request};
pub use round::{Wording, start};
pub use standing::{Stage, Standing, every_attempt, latest_round, rivals};
