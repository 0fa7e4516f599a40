//! What is kept of a copied folder that has been removed: its baseline, and its changes since. The two rebuild it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tine_platform::private;

use crate::error::{At, Result};
use crate::{Change, Checkpoints, Choice, Policy, Scope, State, Writer, disk};

/// The file that lists the changes. It is also their keeper, so that deleting a relative releases none of them.
const SHELF: &str = "shelf";

impl Checkpoints {
    fn shelf(&self, root: &Path) -> PathBuf {
        self.root_store(root).folder.join(SHELF)
    }

    /// Keeps what [`Self::since_baseline`] gave, safe from eviction, until the root is forgotten.
    pub fn shelve(&self, root: &Path, changes: &[Change]) -> Result<()> {
        let store = self.root_store(root);
        store.hold(SHELF, true, changes)?;
        store.pack.sync()?;
        let shelf = self.shelf(root);
        private::write(&shelf, &serde_json::to_vec(changes).at(&shelf)?).at(&shelf)?;
        disk::sync_folder(&store.folder)
    }

    pub fn is_shelved(&self, root: &Path) -> bool {
        self.shelf(root).exists()
    }

    pub fn shelved(&self, root: &Path) -> Result<Vec<Change>> {
        let shelf = self.shelf(root);
        serde_json::from_slice(&fs::read(&shelf).at(&shelf)?).at(&shelf)
    }

    /// Makes a fresh copy at `root` hold what was shelved. What checkpoints never covered stays as the copy has it.
    pub fn rebuild(&self, root: &Path, writer: &Writer, policy: &Policy) -> Result<()> {
        let mut steps = self.since_baseline(root, &writer.keeper, &[], policy)?;
        for step in &mut steps {
            std::mem::swap(&mut step.before, &mut step.after);
        }
        steps.extend(self.shelved(root)?);
        steps.retain(|step| step.after.is_known());
        let scope = Scope { roots: vec![root.to_owned()], ..Scope::default() };
        let mut plan = self.plan_transfer(&steps, root, &scope)?;
        for file in &mut plan.files {
            file.choose(if matches!(file.state, State::Blocked(_)) { Choice::Mine } else { Choice::Theirs })?;
        }
        let restored = self.apply(&plan, writer)?;
        let failure = restored.failures.first_key_value().map(|(path, why)| (path.clone(), why.clone()));
        restored.commit()?;
        match failure {
            Some((path, why)) => Err(io::Error::other(why)).at(&path),
            None => Ok(()),
        }
    }

    /// The folder is in use again.
    pub fn clear_shelf(&self, root: &Path) -> Result<()> {
        disk::remove_if_present(&self.shelf(root))
    }
}
