//! Read, Write and Edit.

pub(crate) mod amendment;
mod change;
pub(crate) mod current;
mod disk;
mod document;
mod image;
pub(crate) mod lookalike;
mod matching;
pub(crate) mod parts;
mod patch;
mod read;
mod repeats;
mod symbol;

pub use self::image::read_image;
pub(crate) use change::Change;
pub use read::read_file;
pub(crate) use read::{Read, source_text};
pub use repeats::without_repeats;
