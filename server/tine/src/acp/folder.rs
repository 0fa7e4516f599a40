//! A project's folder under its two names: the editor's, which may pass through a link, and the real one.

use std::path::{Path, PathBuf};

use tine_session::{Error, Result, real_folder};

#[derive(Clone)]
pub struct Folder {
    given: PathBuf,
    pub real: PathBuf,
}

impl Folder {
    pub fn new(given: PathBuf) -> Result<Self> {
        if !given.is_absolute() {
            return Err(Error::usage(format!("`cwd` must be an absolute path, and {} is not.", given.display())));
        }
        Ok(Self { real: real_folder(&given)?, given })
    }

    /// A real path as the editor knows it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.real)
            .map_or_else(|_| path.to_owned(), |rest| self.given.join(rest).components().collect())
    }
}
