//! Opens and writes the user's files without harming them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// A larger file is read as a stream, and is not edited.
pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;

/// Refuses what would block or never end. The look comes first because opening a device can itself do something.
pub(super) fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::other("it is a folder. List it with `ls`"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is a pipe, socket or device, not a regular file"));
    }
    Ok((File::open(path)?, metadata.len()))
}

/// `None` if there is no such file.
pub(super) fn load(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, size) = match open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if size > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB. Use a command", MAX_FILE_BYTES >> 20)));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Makes a file that holds `old`, or is absent, hold `new`.
pub(super) fn save(path: &Path, old: Option<&[u8]>, new: &[u8]) -> io::Result<()> {
    match old {
        Some(old) => overwrite(path, old, new),
        None => create(path, new),
    }
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create_new(path)?.write_all(bytes).or_else(|error| fs::remove_file(path).and(Err(error)))
}

/// Writing in place keeps the owner, mode, attributes and hard links, which a rename would not. The part that needs
/// new space goes first, so a full disk shows before any old byte is touched.
fn overwrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut present = Vec::with_capacity(old.len());
    file.read_to_end(&mut present)?;
    if present != old {
        return Err(io::Error::other("something else changed it just now. Read it again"));
    }
    let shared = old.len().min(new.len());
    let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    if let Err(error) = file.write_all_at(&new[shared..], shared as u64) {
        return file.set_len(old.len() as u64).and(Err(error));
    }
    if let Err(error) = file.write_all_at(&new[same..shared], same as u64) {
        let restored = file.set_len(old.len() as u64).and_then(|()| file.write_all_at(&old[same..shared], same as u64));
        return Err(match restored {
            Ok(()) => error,
            Err(_) => io::Error::other(format!("{error}, and it may be half written. A rewind brings it back")),
        });
    }
    file.set_len(new.len() as u64)
}
