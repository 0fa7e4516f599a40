//! Read, Write and Edit.

mod change;
mod disk;
mod document;
mod image;
pub(crate) mod lookalike;
mod matching;
mod read;

pub use self::image::read_image;
pub(crate) use change::Change;
pub(crate) use read::Read;
pub use read::read_file;
