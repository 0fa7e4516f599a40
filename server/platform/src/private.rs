//! Folders and files that only their owner can read.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use crate::access::Access;
use crate::replace;

/// Creates a folder and any missing parent. One that exists stays as it is.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options with which a new file is private.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(Access::Private.mode());
    options
}

/// Opens a file to read and write, and keeps what it holds. Creates it and its folder if need be.
pub fn open(path: &Path) -> io::Result<File> {
    let open = || options().read(true).write(true).create(true).truncate(false).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_dir(folder)?;
            open()
        }
        (result, _) => result,
    }
}

/// Replaces a file in one step, once its bytes are on disk. Creates its folder.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace::write(path, bytes, Access::Private.permissions())
}
