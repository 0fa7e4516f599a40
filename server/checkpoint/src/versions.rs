//! The versions that chosen files had at the start of a family's turns, whoever changed them since.

use std::fs;
use std::path::{Path, PathBuf};

use tine_platform::replace;

use crate::error::{At, Result};
use crate::pack::{Batch, Entry, Hold};
use crate::root_store::{RootStore, keeper_marker};
use crate::tree::{Folder, Node};
use crate::{Change, Checkpoints, Version, disk};

impl Checkpoints {
    /// What [`crate::Policy::keeps_versions`] kept in `root`. Each is a change from a version to itself.
    pub fn kept_versions(&self, root: &Path, keeper: &str) -> Vec<Change> {
        self.root_store(root).kept_versions(keeper)
    }

    /// The file's bytes before and after a change, less those that the store no longer has.
    pub fn contents(&self, change: &Change) -> Result<Vec<Vec<u8>>> {
        let store = self.root_store(change.store());
        let mut contents = Vec::new();
        if store.folder.exists() {
            store.pack.refresh()?;
            for blob in change.blobs() {
                contents.extend(store.pack.get(blob)?);
            }
        }
        Ok(contents)
    }
}

impl RootStore {
    pub fn versions_list(&self, keeper: &str) -> PathBuf {
        keeper_marker(&self.folder, keeper).with_extension("versions")
    }

    fn kept_versions(&self, keeper: &str) -> Vec<Change> {
        let bytes = fs::read(self.versions_list(keeper)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn keep_versions(&self, keeper: &str, tree: &Folder, wanted: fn(&Path) -> bool) -> Result<()> {
        let mut kept = self.kept_versions(keeper);
        let mut blobs = Vec::new();
        let files = tree.paths_of(Path::new(""), |node| matches!(node, Node::Leaf { version: Version::File(..), .. }));
        for path in files.into_iter().filter(|path| wanted(&self.root.join(path))) {
            let version = tree.version(&path);
            if !kept.iter().any(|old| old.after == version) {
                blobs.extend(version.blob());
                kept.push(Change::new(&self.root, &path, version, version));
            }
        }
        if blobs.is_empty() {
            return Ok(());
        }
        let hold = Hold { keeper: keeper.to_owned(), time: disk::now(), pinned: false, blobs };
        self.pack.append(Batch::of(Entry::Hold(hold)))?;
        let list = self.versions_list(keeper);
        let json = serde_json::to_vec(&kept).at(&list)?;
        replace::write_unsynced(&list, &[&json]).map(drop).at(&list)
    }
}
