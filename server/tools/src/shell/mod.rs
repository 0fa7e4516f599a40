//! Bash, and the commands that it leaves running in the background.

mod attended;
mod bash;
mod capture;
mod definitions;
mod fold;
mod jobs;
mod launch;
mod running;
pub(crate) mod screen;
mod script;
mod timeout;

pub use attended::run_attended;
pub(crate) use bash::Bash;
pub(crate) use jobs::Leftovers;
pub use jobs::{Job, JobState};
pub use script::{Ran, Script};
