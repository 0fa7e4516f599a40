//! Reading and writing paths inside a root without ever following a link, and the store's own private files.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RawMode, Stat};
use rustix::io::Errno;

use crate::error::{At, Result};
use crate::policy::is_metadata;
use crate::{BlobId, Reason, Version};

/// How many files a restore writes side by side, so that their waits for the disk overlap.
pub const LANES: usize = 16;
const STAGING_PREFIX: &str = ".tine-restore-";

pub const NEW_FILE_MODE: u32 = 0o644;

/// A file is written under this name, then renamed. Restores take turns, so one name for each lane is enough.
pub fn staging_name(lane: usize) -> String {
    format!("{STAGING_PREFIX}{lane}.tmp")
}

pub fn is_staging(name: &str) -> bool {
    name.starts_with(STAGING_PREFIX) && (0..LANES).any(|lane| name == staging_name(lane))
}

/// Nanoseconds since 1970.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// Opens a file of the store for reading and writing, making it and its folders if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    let open = || OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            open()
        }
        (result, _) => result,
    }
}

/// Waits for an exclusive lock, which lasts as long as the file is open.
pub fn lock_file(path: &Path) -> Result<File> {
    let file = open_private(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

/// Makes a file that gets its name only when it is whole and locked, so that an unlocked one is a dead process's.
pub fn create_locked(path: &Path, bytes: &[u8]) -> Result<File> {
    let unnamed = path.with_extension("new");
    let mut file = lock_file(&unnamed)?;
    if let Err(error) = file.write_all(bytes).and_then(|()| fs::rename(&unnamed, path)) {
        remove_if_present(&unnamed)?;
        return Err(error).at(path);
    }
    Ok(file)
}

pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).at(path),
        _ => Ok(()),
    }
}

/// Whether a relative path stays inside its root and clear of version control data.
pub fn is_plain(path: &Path) -> bool {
    let plain = |part| matches!(part, Component::Normal(name) if name.to_str().is_some_and(|name| !is_metadata(name)));
    path.file_name().is_some() && path.components().all(plain)
}

pub fn open_folder(parent: impl AsFd, name: impl rustix::path::Arg) -> Result<OwnedFd, Errno> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(parent, name, flags, Mode::empty())
}

/// The folder that holds `path`, and the name there.
fn open_parent<'a>(root: &Path, path: &'a Path) -> Result<(OwnedFd, &'a OsStr), Errno> {
    let mut parts = path.iter();
    let name = parts.next_back().ok_or(Errno::INVAL)?;
    Ok((parts.try_fold(open_folder(CWD, root)?, open_folder)?, name))
}

#[allow(clippy::unnecessary_cast, reason = "the field's type differs between platforms")]
pub fn permissions(stat: &Stat) -> u32 {
    stat.st_mode as u32 & 0o7777
}

/// What is at a path, with the bytes of a file or a link.
#[derive(Clone)]
pub struct Found {
    pub version: Version,
    pub bytes: Vec<u8>,
}

impl Found {
    pub fn file(bytes: Vec<u8>, mode: u32) -> Self {
        Self { version: Version::File(BlobId::of(&bytes), mode), bytes }
    }

    /// The file as its editor has it.
    pub fn with_unsaved(self, unsaved: Option<&[u8]>) -> Self {
        match (self.version, unsaved) {
            (Version::File(_, mode), Some(bytes)) => Self::file(bytes.to_vec(), mode),
            (Version::Absent, Some(bytes)) => Self::file(bytes.to_vec(), NEW_FILE_MODE),
            _ => self,
        }
    }
}

impl From<Version> for Found {
    fn from(version: Version) -> Self {
        Self { version, bytes: Vec::new() }
    }
}

/// Reads the entry that `stat` describes.
pub fn read_entry(folder: BorrowedFd, name: &OsStr, stat: &Stat, limit: u64) -> Found {
    let read = || -> io::Result<Found> {
        Ok(match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => Version::Folder(permissions(stat)).into(),
            FileType::Symlink => {
                let bytes = rustix::fs::readlinkat(folder, name, Vec::new())?.into_bytes();
                Found { version: Version::Link(BlobId::of(&bytes)), bytes }
            }
            FileType::RegularFile if stat.st_size as u64 > limit => Version::Uncaptured(Reason::TooLarge).into(),
            FileType::RegularFile => {
                let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
                let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty())?);
                let mut bytes = Vec::with_capacity(stat.st_size as usize + 1);
                if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
                    return Ok(Version::Uncaptured(Reason::TooLarge).into());
                }
                Found::file(bytes, permissions(stat))
            }
            _ => Version::Uncaptured(Reason::Special).into(),
        })
    };
    read().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Version::Absent.into(),
        _ => Version::Uncaptured(Reason::Unreadable).into(),
    })
}

pub fn stat(root: &Path, path: &Path) -> Option<Stat> {
    let (folder, name) = open_parent(root, path).ok()?;
    rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()
}

/// A path below a file or a link is absent: what a link leads to is not part of the tree.
pub fn read(root: &Path, path: &Path, limit: u64) -> Found {
    let found = open_parent(root, path).and_then(|(folder, name)| {
        let stat = rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(read_entry(folder.as_fd(), name, &stat, limit))
    });
    found.unwrap_or_else(|error| match error {
        Errno::NOENT | Errno::NOTDIR | Errno::LOOP => Version::Absent.into(),
        _ => Version::Uncaptured(Reason::Unreadable).into(),
    })
}

/// Replaces `present` with `wanted`. A folder goes only if it is empty.
pub fn write(root: &Path, path: &Path, present: Version, wanted: &Found, lane: usize) -> io::Result<()> {
    let (folder, name) = open_parent(root, path)?;
    let remove = || match present {
        Version::Absent => Ok(()),
        Version::Folder(_) => rustix::fs::unlinkat(&folder, name, AtFlags::REMOVEDIR),
        _ => rustix::fs::unlinkat(&folder, name, AtFlags::empty()),
    };
    let was_folder = matches!(present, Version::Folder(_));
    match wanted.version {
        Version::Absent => Ok(remove()?),
        Version::Folder(mode) => {
            if !was_folder {
                remove()?;
                rustix::fs::mkdirat(&folder, name, Mode::RWXU)?;
            }
            Ok(rustix::fs::fchmod(open_folder(&folder, name)?, Mode::from_raw_mode(mode as RawMode))?)
        }
        _ => {
            let staging = &staging_name(lane);
            let result = stage(&folder, staging, name, wanted).and_then(|()| {
                if was_folder {
                    remove()?;
                }
                Ok(rustix::fs::renameat(&folder, staging, &folder, name)?)
            });
            if result.is_err() {
                unstage(&folder, staging)?;
            }
            result
        }
    }
}

fn stage(folder: &OwnedFd, staging: &str, name: &OsStr, wanted: &Found) -> io::Result<()> {
    unstage(folder, staging)?;
    let Version::File(_, mode) = wanted.version else {
        return Ok(rustix::fs::symlinkat(OsString::from_vec(wanted.bytes.clone()), folder, staging)?);
    };
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::openat(folder, staging, flags, Mode::RUSR | Mode::WUSR)?);
    file.write_all(&wanted.bytes)?;
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let replaced = rustix::fs::openat(folder, name, flags, Mode::empty()).map(File::from);
    // Only root may give a file away, and the content matters more.
    if let Err(error) = copy_owner_and_attributes(&replaced.or_else(|_| folder.try_clone().map(File::from))?, &file) {
        tracing::debug!(%error, "a restored file keeps its new owner");
    }
    file.set_permissions(fs::Permissions::from_mode(mode))?;
    file.sync_all()
}

/// For a file that is to take another's place. From a folder it takes only the owner.
pub fn copy_owner_and_attributes(from: &File, to: &File) -> io::Result<()> {
    /// The most that Linux allows for the names of a file's extended attributes, and for the value of one.
    const MAX_BYTES: usize = 64 << 10;
    let metadata = from.metadata()?;
    std::os::unix::fs::fchown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    let (mut names, mut value) = (vec![0_u8; MAX_BYTES], vec![0_u8; MAX_BYTES]);
    // It fails on a disk that has no attributes.
    let length = if metadata.is_dir() { 0 } else { rustix::fs::flistxattr(from, &mut names[..]).unwrap_or(0) };
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let length = rustix::fs::fgetxattr(from, name, &mut value[..])?;
        rustix::fs::fsetxattr(to, name, &value[..length], rustix::fs::XattrFlags::empty())?;
    }
    Ok(())
}

fn unstage(folder: &OwnedFd, staging: &str) -> io::Result<()> {
    match rustix::fs::unlinkat(folder, staging, AtFlags::empty()) {
        Ok(()) | Err(Errno::NOENT) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Removes what a crash left of writes to `path` and the files beside it.
pub fn clean_up(root: &Path, path: &Path) -> io::Result<()> {
    open_parent(root, path)
        .map_or(Ok(()), |(folder, _)| (0..LANES).try_for_each(|lane| unstage(&folder, &staging_name(lane))))
}

/// The sandbox holds a name such as `.git` with an empty, sticky folder while a command runs. That is nobody's change.
pub fn is_placeholder(path: &Path) -> bool {
    rustix::fs::lstat(path).is_ok_and(|stat| is_sticky(&stat))
        && path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

pub fn is_sticky(stat: &Stat) -> bool {
    Mode::from_raw_mode(stat.st_mode).contains(Mode::SVTX)
}
