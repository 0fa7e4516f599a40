//! Seeing the context and shrinking it.

mod aside;
mod commands;
mod compact;
mod fit;
mod overflow;
mod recall;
mod report;
mod status;

pub use commands::COMMANDS;
pub use compact::compact;
pub(crate) use fit::{TurnState, fit};
pub(crate) use overflow::Overflow;
pub(crate) use recall::TOOLS;
pub use report::{gauge, report, report_text};
pub(crate) use status::offer_summary;
