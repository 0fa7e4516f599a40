//! Read, Write and Edit.

mod change;
mod disk;
mod document;
mod matching;
mod read;

pub(crate) use change::Change;
pub(crate) use read::Read;
pub use read::{read_file, read_image};
