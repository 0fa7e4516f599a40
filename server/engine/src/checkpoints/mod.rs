//! Checkpoints around tool calls. Each call's changes are a `files` record in the session's [`timeline`].
//!
//! Unless a function here is `async`, it blocks.

pub mod background;
pub mod buffers;
mod capture;
pub mod git;
pub mod record;
mod recovery;
pub mod settings;
pub mod timeline;

pub(crate) use background::record_background;
pub(crate) use capture::{Hook, are_taken, around, take_changed};
pub use capture::{edited_files, on_saved};
pub use recovery::{recover, release};
