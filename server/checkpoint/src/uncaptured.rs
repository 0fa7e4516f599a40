//! Watches what has no copy while a command runs. If any of it vanishes, a file that the command made may be all that
//! is left of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tine_platform::Stamp;

use crate::root_store::RootStore;
use crate::tree::Folder;
use crate::{Change, Reason, Version, disk};

/// How many folders are listed below each ignored one, and in a whole root. The nearest come first.
const MAX_FOLDERS_EACH: usize = 32;
const MAX_FOLDERS: usize = 256;

struct Listing {
    stamp: Stamp,
    settled: bool,
    names: BTreeSet<OsString>,
    folders: Vec<PathBuf>,
}

/// The last listing of each folder, so that an unchanged one costs one stat.
#[derive(Default)]
pub struct Listings(Mutex<HashMap<PathBuf, Arc<Listing>>>);

impl Listings {
    fn get(&self, folder: &Path) -> Option<Arc<Listing>> {
        let stamp = Stamp::at(folder)?;
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = all.get(folder).filter(|known| known.settled && known.stamp == stamp) {
            return Some(known.clone());
        }
        let settled = stamp.is_settled_at(disk::now());
        let mut listing = Listing { stamp, settled, names: BTreeSet::new(), folders: Vec::new() };
        for entry in fs::read_dir(folder).ok()?.flatten() {
            listing.names.insert(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.push(entry.path());
            }
        }
        if all.len() > 4 * MAX_FOLDERS {
            all.clear();
        }
        let listing = Arc::new(listing);
        all.insert(folder.to_owned(), listing.clone());
        Some(listing)
    }
}

struct IgnoredFolder {
    store: Arc<RootStore>,
    /// Relative to the root.
    path: PathBuf,
    /// Of itself and the folders in it, by full path.
    listings: Vec<(PathBuf, Arc<Listing>)>,
}

#[derive(Default)]
pub struct Watch {
    /// Paths in a root, each with why it has no copy as its `before`.
    inside: Vec<(Change, Stamp)>,
    outside: Vec<(PathBuf, Stamp)>,
    ignored: Vec<IgnoredFolder>,
}

impl Watch {
    pub fn add_inside(&mut self, change: Change) {
        self.inside.extend(Stamp::at(&change.full_path()).map(|stamp| (change, stamp)));
    }

    pub fn add_outside(&mut self, path: &Path) {
        self.outside.extend(Stamp::at(path).map(|stamp| (path.to_owned(), stamp)));
    }

    pub fn add_ignored_folders(&mut self, store: &Arc<RootStore>, tree: &Folder) {
        let mut left = MAX_FOLDERS;
        for path in tree.ignored_folders() {
            let mut listings = Vec::new();
            let mut unlisted = VecDeque::from([store.root.join(&path)]);
            while listings.len() < left.min(MAX_FOLDERS_EACH)
                && let Some(folder) = unlisted.pop_front()
            {
                let Some(listing) = store.listings.get(&folder) else { continue };
                unlisted.extend(listing.folders.iter().take(MAX_FOLDERS_EACH).cloned());
                listings.push((folder, listing));
            }
            left -= listings.len();
            self.ignored.push(IgnoredFolder { store: store.clone(), path, listings });
        }
    }

    /// Adds what changed unseen to `found`, which is by full path. True if anything that had no copy has vanished.
    pub fn finish_lap(&mut self, found: &mut BTreeMap<PathBuf, Change>) -> bool {
        self.inside.retain_mut(|(change, stamp)| {
            let now = Stamp::at(&change.full_path());
            if now != Some(*stamp) {
                let after = if now.is_some() { change.before } else { Version::Absent };
                found.entry(change.full_path()).or_insert_with(|| Change { after, ..change.clone() });
            }
            *stamp = now.unwrap_or_default();
            now.is_some()
        });
        let mut vanished = self.add_lost_outside(found) || found.values().any(Change::loses_uncaptured);
        for folder in std::mem::take(&mut self.ignored) {
            vanished |= folder.compare(found);
        }
        vanished
    }

    /// True if a path outside the roots has gone. It is added to `found`, unless it was only moved into a root.
    fn add_lost_outside(&mut self, found: &mut BTreeMap<PathBuf, Change>) -> bool {
        let gone: Vec<_> = self.outside.extract_if(.., |(path, _)| path.symlink_metadata().is_err()).collect();
        if gone.is_empty() {
            return false;
        }
        // A move keeps the time of writing, to another disk too.
        let arrived: HashSet<_> = found.keys().filter_map(|path| Stamp::at(path)).map(|stamp| stamp.modified).collect();
        for (path, _) in gone.into_iter().filter(|(_, stamp)| !arrived.contains(&stamp.modified)) {
            let change = Change::new(&path, "", Version::Uncaptured(Reason::Outside), Version::Absent);
            found.insert(path, change);
        }
        true
    }
}

impl IgnoredFolder {
    /// Adds itself to `found` if names went or folders came that `found` does not explain. A rewind finds new files by
    /// their times. True if a folder only lost names: one that also gained some is taken for a build that replaced its
    /// output.
    fn compare(self, found: &mut BTreeMap<PathBuf, Change>) -> bool {
        let mut changed = false;
        let mut vanished = false;
        for (folder, before) in &self.listings {
            let Some(after) = self.store.listings.get(folder) else { continue };
            if Arc::ptr_eq(before, &after) {
                continue;
            }
            let is_unexplained = |name: &OsString| !found.contains_key(&folder.join(name));
            let lost = before.names.difference(&after.names).any(is_unexplained);
            let gained: Vec<_> = after.names.difference(&before.names).filter(|name| is_unexplained(name)).collect();
            changed |= lost || gained.iter().any(|name| folder.join(name).is_dir());
            vanished |= lost && gained.is_empty();
        }
        if changed {
            let unseen = Version::Uncaptured(Reason::Ignored);
            let change = Change { only_copy: vanished, ..Change::new(&self.store.root, self.path, unseen, unseen) };
            found.entry(change.full_path()).or_insert(change);
        }
        vanished
    }
}

/// For a call in which something uncaptured vanished. A file that only moved is no such copy, since it moves back.
pub fn mark_only_copies(changes: &mut [Change]) {
    let restorable: HashSet<_> = changes.iter().filter_map(|change| change.before.blob()).collect();
    for change in changes.iter_mut().filter(|change| change.before == Version::Absent) {
        change.only_copy |= change.after.blob().is_some_and(|blob| !restorable.contains(&blob));
    }
}
