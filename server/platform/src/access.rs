//! Who owns a file, and who may read or run it.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

/// Who may use a new file. The user's umask can take more away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only its owner.
    Private,
    /// Everyone reads it, and only its owner writes it.
    Readable,
    /// As for a file that any other program makes.
    Ordinary,
}

impl Access {
    pub(crate) fn mode(self) -> u32 {
        match self {
            Self::Private => 0o600,
            Self::Readable => 0o644,
            Self::Ordinary => 0o666,
        }
    }

    pub(crate) fn permissions(self) -> Permissions {
        Permissions::from_mode(self.mode())
    }
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// Whether nobody but its owner has any right to it.
pub fn is_private(file: &Metadata) -> bool {
    file.mode() & 0o077 == 0
}

pub fn have_same_owner(one: &Metadata, other: &Metadata) -> bool {
    one.uid() == other.uid()
}

/// Takes the bits of [`Stat::mode`](crate::Stat::mode).
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// For a file that is to take another's place. From a folder it takes only the owner.
pub fn copy_owner_and_attributes(from: &File, to: &File) -> io::Result<()> {
    /// The most that Linux allows for the names of a file's extended attributes, and for the value of one.
    const MAX_BYTES: usize = 64 << 10;
    let metadata = from.metadata()?;
    std::os::unix::fs::fchown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    if metadata.is_dir() {
        return Ok(());
    }
    let mut names = vec![0_u8; MAX_BYTES];
    let mut value = vec![0_u8; MAX_BYTES];
    // It fails on a disk that has no attributes.
    let length = rustix::fs::flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let length = rustix::fs::fgetxattr(from, name, &mut value[..])?;
        rustix::fs::fsetxattr(to, name, &value[..length], rustix::fs::XattrFlags::empty())?;
    }
    Ok(())
}
