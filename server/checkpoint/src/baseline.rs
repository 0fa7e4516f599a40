//! How a folder started, for one that is a copy of another. All that differs from it is that folder's work, whoever
//! did it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{At, Error, Result};
use crate::tree::Folder;
use crate::workspace::Workspace;
use crate::{Change, Checkpoints, Policy, Reason, Version, disk};

const BASELINE: &str = "baseline";

impl Workspace {
    pub fn baseline(&self) -> Option<Arc<Folder>> {
        Folder::load(&self.folder.join(BASELINE))
    }
}

impl Checkpoints {
    pub fn set_baseline(&self, root: &Path, policy: &Policy) -> Result<()> {
        let workspace = self.workspace(root);
        let snapshot = workspace.scan(policy)?;
        workspace.pack.sync()?;
        snapshot.tree.save(&workspace.folder, BASELINE)?.sync_all().at(&workspace.folder)?;
        disk::sync_folder(&workspace.folder)
    }

    /// `edited` are full paths to cover even if ignored.
    pub fn since_baseline(
        &self,
        root: &Path,
        keeper: &str,
        edited: &[PathBuf],
        policy: &Policy,
    ) -> Result<Vec<Change>> {
        let workspace = self.workspace(root);
        let baseline = workspace.baseline().ok_or_else(|| Error::NoBaseline(root.to_owned()))?;
        let now = workspace.scan(policy)?;
        let mut changes: Vec<_> = now.unseen.map(|reason| Change::unseen(root, reason)).into_iter().collect();
        let differences = baseline.differences(&now.tree).into_iter();
        changes.extend(differences.map(|(path, before, after)| Change::new(root, path, before, after)));
        for path in edited.iter().filter_map(|path| path.strip_prefix(root).ok()).filter(|path| disk::is_plain(path)) {
            if now.tree.version(path) == Version::Uncaptured(Reason::Ignored) {
                changes.retain(|change| change.path != path);
                let (before, after) = (baseline.version(path), workspace.capture(path, None, policy)?);
                changes.extend((before != after).then(|| Change::new(root, path, before, after)));
            }
        }
        changes.iter_mut().for_each(|change| workspace.count_lines(change));
        workspace.hold(keeper, false, &changes)?;
        Ok(changes)
    }

    /// Erases all that is stored for a folder that no longer exists.
    pub fn forget_root(&self, root: &Path) -> Result<()> {
        let folder = &self.workspace(root).folder;
        if folder.exists() { std::fs::remove_dir_all(folder).at(folder) } else { Ok(()) }
    }
}
