//! Child processes, and the environment that they get.

mod environment;
mod moved;
mod startup;

pub(crate) use environment::StreamMask;
pub use environment::{Environment, MASK};
pub use moved::Moved;
pub(crate) use startup::{Definition, Kind};
pub use tine_platform::process::{Process, spawn};
