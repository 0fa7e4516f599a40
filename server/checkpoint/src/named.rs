//! Paths that a snapshot leaves out, such as ignored ones, and that are captured one by one because a command names them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tine_platform::placeholder::is_placeholder;

use crate::error::Result;
use crate::root_store::RootStore;
use crate::tree::Folder;
use crate::{Change, Policy, Reason, Version, disk};

/// One command's named folders are captured up to this many entries and bytes.
const MAX_ENTRIES: usize = 5_000;
const MAX_BYTES: u64 = 256 << 20;

/// What a command's text says about files. All paths are full ones.
#[derive(Clone, Debug, Default)]
pub struct Named {
    /// All that it may touch, the next two lists included.
    pub paths: Vec<PathBuf>,
    /// What it says that it makes or changes.
    pub written: Vec<PathBuf>,
    /// What it says that it deletes or moves away.
    pub removed: Vec<PathBuf>,
    /// It runs only programs that remove nothing but what they are given.
    pub is_complete: bool,
}

impl RootStore {
    /// Captures what `tree` leaves out of the `named` paths in this root. Each change has the present on both sides.
    pub fn capture_named(&self, named: &Named, tree: &Folder, policy: &Policy) -> Result<Vec<Change>> {
        let targets: BTreeSet<_> = named.written.iter().chain(&named.removed).collect();
        let mut left_out = BTreeSet::new();
        for full_path in &named.paths {
            let Ok(path) = full_path.strip_prefix(&self.root) else { continue };
            match tree.version(path) {
                Version::Absent | Version::Uncaptured(Reason::Ignored | Reason::TooMany) => {
                    left_out.insert(path.to_owned());
                }
                Version::Folder(_) if targets.contains(full_path) => left_out.extend(tree.ignored_in(path)),
                _ => {}
            }
        }
        let mut room = Room { entries: MAX_ENTRIES, bytes: MAX_BYTES };
        let mut paths = BTreeSet::new();
        for path in left_out {
            if !disk::is_plain(&path) || paths.contains(&path) || is_placeholder(&self.root.join(&path)) {
                continue;
            }
            if !matches!(disk::read(&self.root, &path, 0).version, Version::Folder(_)) {
                paths.insert(path);
            } else if let Some(inside) = room.take_folder(&self.root, &path, policy) {
                paths.extend(inside);
            }
        }
        let capture = |path: PathBuf| {
            let version = self.capture(&path, None, policy)?;
            Ok(Change::new(&self.root, path, version, version))
        };
        paths.into_iter().map(capture).collect()
    }
}

#[derive(Clone, Copy)]
struct Room {
    entries: usize,
    bytes: u64,
}

impl Room {
    /// The folder and all that is in it. `None` if that does not fit, and then no room is used.
    fn take_folder(&mut self, root: &Path, folder: &Path, policy: &Policy) -> Option<Vec<PathBuf>> {
        let mut left = *self;
        let mut found = vec![folder.to_owned()];
        let mut unlisted = found.clone();
        while let Some(folder) = unlisted.pop() {
            for entry in fs::read_dir(root.join(&folder)).ok()? {
                let entry = entry.ok()?;
                let metadata = entry.metadata().ok()?;
                let path = folder.join(entry.file_name().to_str()?);
                left.entries = left.entries.checked_sub(1)?;
                if metadata.is_dir() && disk::is_plain(&path) {
                    unlisted.push(path.clone());
                } else if metadata.len() <= policy.limits.file_bytes {
                    left.bytes = left.bytes.checked_sub(metadata.len())?;
                }
                found.push(path);
            }
        }
        *self = left;
        Some(found)
    }
}
