//! Folders and files that only their owner can read.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

const FILE_MODE: u32 = 0o600;

/// Creates a folder, and any missing parent, with mode 0700.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that create a file with mode 0600.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(FILE_MODE);
    options
}

/// Replaces a file in one step, durably, with mode 0600. Creates its folder.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, Permissions::from_mode(FILE_MODE))
}

pub(crate) fn replace(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_dir(dir)?;
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(dir)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Keeps two processes from rewriting settings, keys or trust at once, until the result is dropped.
pub(crate) fn lock(home: &crate::Home) -> crate::Result<File> {
    let path = home.data_dir.join("settings.lock");
    let locked = create_dir(&home.data_dir).and_then(|()| {
        let file = options().append(true).create(true).open(&path)?;
        file.lock().map(|()| file)
    });
    locked.map_err(crate::Error::write(&path))
}
