//! Ways of working: plans, goals, repeated prompts, background tasks and subagents.

mod agents;
mod goal;
mod plan;
mod repeat;
mod tasks;
mod transcript;

pub use agents::Transcript;
pub use tasks::shown_tasks;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<plan::Plan>(),
    listed::<goal::Goal>(),
    listed::<repeat::Loop>(),
    listed::<tasks::Tasks>(),
    listed::<crate::running::RunningCommand>(),
    listed::<crate::running::Background>(),
    listed::<agents::Agents>(),
    listed::<Transcript>(),
];
