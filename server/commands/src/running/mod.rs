//! What runs or waits in a project, and work that goes on without a window.

mod background;
mod list;
mod monitor;
mod overview;

pub(crate) use background::Background;
pub(crate) use list::RunningCommand;
pub use list::stop;
pub use monitor::Monitor;
pub use overview::{at_stake, elsewhere, overview};
