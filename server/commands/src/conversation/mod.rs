//! Commands about the conversation at hand: its mode, its queue, a call's whole output, help, and leaving.

mod continue_turn;
mod copy;
mod dismiss;
mod exit;
mod help;
mod mode;
mod output;
mod queue;

pub use continue_turn::Continue;
pub(crate) use dismiss::with_safe_default;
pub use mode::about as about_mode;
pub use output::Output;
pub use queue::Queue;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] = &[
    listed::<mode::SetMode>(),
    listed::<Continue>(),
    listed::<copy::CopyAnswer>(),
    listed::<help::Help>(),
    listed::<exit::Exit>(),
    listed::<Queue>(),
    listed::<Output>(),
    listed::<dismiss::Dismiss>(),
];
