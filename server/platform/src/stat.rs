//! Which file a path names, and whether that file has changed.

use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{FileType, RawMode};
use serde::{Deserialize, Serialize};

/// Differs once a file was changed or replaced. Checkpoints store it, so its fields keep their order and types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// When its content was written, in nanoseconds since 1970. A program can set this to any time.
    pub modified: i64,
    /// When anything about it was changed, in nanoseconds since 1970.
    pub changed: i64,
    /// Tells it from the other files on its disk, and stays the same when it is renamed.
    pub id: u64,
}

impl Stamp {
    pub const SECOND: i64 = 1_000_000_000;
    /// File times come from a clock that ticks at least this often.
    pub const TICK: i64 = 20_000_000;

    /// Of a link itself, and not of what it leads to. `None` if nothing can be seen there.
    pub fn at(path: &Path) -> Option<Self> {
        Stat::at_unfollowed(path).ok().map(|stat| stat.stamp)
    }

    /// Whether the last change was so long before `time` that a later one must get another stamp.
    pub fn is_settled_at(self, time: i64) -> bool {
        let whole_seconds = self.changed % Self::SECOND == 0;
        self.changed < time - if whole_seconds { 2 * Self::SECOND } else { Self::TICK }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// What the system knows of a file. It is not made from `Metadata`, which holds no id on some systems.
#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: FileKind,
    pub stamp: Stamp,
    /// The permission bits, as `chmod` takes them.
    pub mode: u32,
    pub has_hard_links: bool,
}

impl Stat {
    /// Follows links.
    pub fn at(path: &Path) -> io::Result<Self> {
        path.metadata().map(Self::from_metadata)
    }

    /// Of a link itself, and not of what it leads to.
    pub fn at_unfollowed(path: &Path) -> io::Result<Self> {
        path.symlink_metadata().map(Self::from_metadata)
    }

    pub fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::from_metadata)
    }

    /// Does not follow a link.
    pub fn of_entry(entry: &DirEntry) -> io::Result<Self> {
        entry.metadata().map(Self::from_metadata)
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.stamp.id == other.stamp.id
    }

    fn from_metadata(found: Metadata) -> Self {
        let stamp = Stamp {
            size: found.size(),
            modified: nanoseconds(found.mtime(), found.mtime_nsec()),
            changed: nanoseconds(found.ctime(), found.ctime_nsec()),
            id: found.ino(),
        };
        Self::new(stamp, found.mode(), found.nlink() > 1)
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub(crate) fn from_raw(found: &rustix::fs::Stat) -> Self {
        let stamp = Stamp {
            size: found.st_size as u64,
            modified: nanoseconds(found.st_mtime as i64, found.st_mtime_nsec as i64),
            changed: nanoseconds(found.st_ctime as i64, found.st_ctime_nsec as i64),
            id: found.st_ino as u64,
        };
        Self::new(stamp, found.st_mode as u32, found.st_nlink > 1)
    }

    fn new(stamp: Stamp, type_and_mode: u32, has_hard_links: bool) -> Self {
        let kind = match FileType::from_raw_mode(type_and_mode as RawMode) {
            FileType::RegularFile => FileKind::File,
            FileType::Directory => FileKind::Folder,
            FileType::Symlink => FileKind::Link,
            _ => FileKind::Special,
        };
        Self { kind, stamp, mode: type_and_mode & 0o7777, has_hard_links }
    }
}

fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.wrapping_mul(Stamp::SECOND).wrapping_add(fraction)
}
