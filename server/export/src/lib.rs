//! The whole conversation, whatever was compacted, as a document or a bundle. It is written as it is read.
//!
//! `export` writes it, `messages` reads it, `html` and `prose` lay it out, and `mask` hides its secrets. All of it blocks.

mod export;
mod format;
mod html;
mod imported_shell;
mod mask;
mod messages;
mod prose;
mod secret_files;
mod secret_values;
mod subagents;
pub mod syntax;
pub mod wording;

pub use export::{Export, cannot_write, masked};
pub use format::Format;
pub use subagents::Subagents;
