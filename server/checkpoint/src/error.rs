//! What can go wrong, in words for the user.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Could not use {path}: {source}. Check its permissions and the free space on its disk.")]
    Io { path: PathBuf, source: io::Error },
    #[error(
        "The stored copy of {0} is missing or damaged, or was evicted to keep within the storage limit. \
         Nothing was changed. Leave that file out, or go back to a later checkpoint."
    )]
    Missing(PathBuf),
    #[error("{0} has a conflict that needs a decision. Nothing was changed.")]
    Conflict(PathBuf),
    #[error("{0} is not text, so it cannot be merged with markers. Keep yours or take the other version.")]
    NotText(PathBuf),
    #[error("{0} changed after the preview was made. Nothing was changed. Try again.")]
    Moved(PathBuf),
    #[error("That part of {0} has changed since it was listed. List the changes again.")]
    NoHunk(PathBuf),
    #[error("The record of how {0} started is missing or damaged. Its files are intact: use git to move the work.")]
    NoBaseline(PathBuf),
}

pub(crate) trait At<T> {
    /// Names the file that an operation failed on.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source: source.into() })
    }
}
