//! Bash, and the commands that it leaves running in the background.

mod bash;
mod capture;
mod definitions;
mod fold;
mod jobs;
mod launch;
mod running;
pub(crate) mod screen;
mod timeout;

pub(crate) use bash::Bash;
pub(crate) use jobs::Leftovers;
pub use jobs::{Job, JobState};
