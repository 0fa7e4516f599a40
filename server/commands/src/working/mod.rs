//! Ways of working: plans, goals, repeated prompts, background tasks and subagents.

mod agents;
mod goal;
mod plan;
mod repeat;
mod tasks;
mod transcript;

pub use agents::Transcript;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<plan::Plan>(),
    listed::<goal::Goal>(),
    listed::<repeat::Loop>(),
    listed::<tasks::Tasks>(),
    listed::<agents::Agents>(),
    listed::<Transcript>(),
];
