//! Keeps each pack within its limit, and removes what a deleted session alone needed.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};
use crate::mailbox::{Activity, Kind};
use crate::pack::{Batch, Entry, Hold, Index};
use crate::root_store::{RootStore, keeper_marker};
use crate::{BlobId, Change, Checkpoints, Policy, disk};

impl Checkpoints {
    /// Gives up all that `keeper` holds, but for what `kept` needs, and erases the bytes that nobody else holds. Where
    /// a tool is running, they are erased before a later one. `folder` is where it worked.
    pub fn retain(&self, keeper: &str, kept: &[Change], folder: &Path) -> Result<()> {
        // Release 0.1.0 left no mark for a folder that was only scanned.
        let own = self.root_store(folder);
        if own.folder.exists() {
            own.mark(keeper)?;
        }
        let stores = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            stores => stores.at(&self.folder)?,
        };
        for store in stores {
            let marker = keeper_marker(&store.at(&self.folder)?.path(), keeper);
            let Ok(root) = fs::read_to_string(&marker).map(PathBuf::from) else { continue };
            let blobs = kept.iter().filter(|change| change.root == root).flat_map(Change::blobs).collect();
            self.release(&self.root_store(&root), keeper, blobs)?;
        }
        Ok(())
    }

    pub(crate) fn release(&self, store: &RootStore, keeper: &str, kept: Vec<BlobId>) -> Result<()> {
        let keeps_nothing = kept.is_empty();
        store.pack.append(Batch::of(Entry::Retain(keeper.to_owned(), kept)))?;
        store.pack.sync()?;
        self.erase_released(&store.root)?;
        if keeps_nothing {
            disk::remove_if_present(&store.newly_ignored_list(keeper))?;
            disk::remove_if_present(&store.versions_list(keeper))?;
            disk::remove_if_present(&keeper_marker(&store.folder, keeper))?;
        }
        Ok(())
    }

    /// Erases what was given up in `root`, unless a tool is running there.
    pub fn erase_released(&self, root: &Path) -> Result<()> {
        let store = self.root_store(root);
        if !store.folder.exists() {
            return Ok(());
        }
        store.pack.refresh()?;
        if !store.pack.index().released {
            return Ok(());
        }
        // The last snapshot would keep a copy of the whole folder. The next scan captures it again.
        store.forget_last()?;
        self.collect(&store, u64::MAX, |_| true)
    }

    pub(crate) fn make_room(&self, store: &RootStore, policy: &Policy) -> Result<()> {
        let limit = policy.limits.store_bytes;
        store.pack.refresh()?;
        let due = |index: &Index| index.released || index.end > limit - limit / 8;
        if !due(&store.pack.index()) {
            return Ok(());
        }
        store.scan(policy)?;
        self.collect(store, limit, |call| !call.is_background())
    }

    /// Rewrites the pack with what is needed, unless it `waits_for` a running call.
    fn collect(&self, store: &RootStore, limit: u64, waits_for: impl Fn(&Activity) -> bool) -> Result<()> {
        let mut needed = HashSet::new();
        store.trees_in_use().iter().for_each(|tree| tree.collect_blobs(&mut needed));
        store.baseline().iter().for_each(|tree| tree.collect_blobs(&mut needed));

        let locked = store.pack.lock()?;
        let listeners = self.listeners(&[PathBuf::from(&store.root)], &[])?;
        let (turns, calls): (Vec<_>, Vec<_>) = listeners
            .iter()
            .map(|listener| &listener.activity)
            .partition(|activity| matches!(activity.kind, Kind::Turn));
        // A running call needs blobs that nothing holds yet.
        if calls.into_iter().any(waits_for) {
            return Ok(());
        }
        let oldest_turn = turns.iter().map(|turn| turn.started).min().unwrap_or(i64::MAX);
        let (holds, bytes) = choose(&locked.index, &mut needed, oldest_turn, limit - limit / 4);
        let worthwhile = locked.index.released || locked.index.end.saturating_sub(bytes) > limit / 16;
        if worthwhile { locked.rewrite(&needed, holds) } else { Ok(()) }
    }
}

/// Keeps the holds that must stay, then the newest others that fit in `budget`. Adds their blobs to `needed`, and
/// returns them with the size of it all.
fn choose(index: &Index, needed: &mut HashSet<BlobId>, oldest_turn: i64, budget: u64) -> (Vec<Hold>, u64) {
    let size = |blob: &BlobId| index.blobs.get(blob).map_or(0, |(_, length)| u64::from(*length));
    let must_stay = |hold: &Hold| hold.pinned || hold.time >= oldest_turn;
    needed.extend(index.holds.iter().filter(|hold| must_stay(hold)).flat_map(|hold| &hold.blobs));
    let mut bytes: u64 = needed.iter().map(size).sum();
    // A deletion alone evicts nothing.
    let budget = if index.end > budget { budget } else { u64::MAX };
    let mut first_kept = 0;
    for (position, hold) in index.holds.iter().enumerate().rev() {
        let new: HashSet<_> = hold.blobs.iter().filter(|blob| !needed.contains(blob)).copied().collect();
        let more: u64 = new.iter().map(size).sum();
        if more > 0 && bytes + more > budget {
            first_kept = position + 1;
            break;
        }
        bytes += more;
        needed.extend(new);
    }
    let kept = index.holds.iter().enumerate().filter(|(position, hold)| *position >= first_kept || must_stay(hold));
    (kept.map(|(_, hold)| hold.clone()).collect(), bytes)
}
