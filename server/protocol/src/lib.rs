//! The types that travel between Tine and its frontends.
//!
//! They are the one source of the JSON Schema, the reference in `protocol-docs/`, and the TypeScript and Lua types.
//! The server supplies every label and menu. A button is an [`Action`], which a frontend hands back unread.

mod apply;
mod choice;
mod context;
mod editor;
mod ids;
mod item;
mod language;
mod methods;
mod outcome;
mod picker;
mod requests;
mod review;
mod rewind;
mod running;
mod session;

pub use choice::*;
pub use context::*;
pub use editor::*;
pub use ids::*;
pub use item::*;
pub use language::*;
pub use methods::*;
pub use outcome::*;
pub use picker::*;
pub use requests::*;
pub use review::*;
pub use rewind::*;
pub use running::*;
pub use session::*;

/// Rises when a frontend written for the version before would no longer work.
pub const PROTOCOL_VERSION: u32 = 1;
