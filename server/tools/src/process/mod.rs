//! Child processes, and the environment that they get.

mod environment;
mod startup;

pub(crate) use environment::StreamMask;
pub use environment::{Environment, MASK};
pub(crate) use startup::{Definition, Kind};
pub use tine_platform::process::{Process, spawn};
