//! Files that were covered until a session made them ignored. They stay covered for that session's family.

use std::fs;
use std::path::PathBuf;

use tine_platform::replace;

use crate::error::{At, Result};
use crate::root_store::{RootStore, keeper_marker};

/// Each costs a look before and after every command, and ignoring a folder of packages would add very many.
const MAX_FILES: usize = 1_000;

impl RootStore {
    pub fn newly_ignored_list(&self, keeper: &str) -> PathBuf {
        keeper_marker(&self.folder, keeper).with_extension("ignored")
    }

    /// Relative to the root.
    pub fn newly_ignored(&self, keeper: &str) -> Vec<PathBuf> {
        let bytes = fs::read(self.newly_ignored_list(keeper)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Past the limit, the files nearest to the root stay.
    pub fn add_newly_ignored(&self, keeper: &str, mut paths: Vec<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        paths.extend(self.newly_ignored(keeper));
        paths.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        paths.dedup();
        paths.truncate(MAX_FILES);
        let list = self.newly_ignored_list(keeper);
        let json = serde_json::to_vec(&paths).at(&list)?;
        replace::write_unsynced(&list, &[&json]).map(drop).at(&list)
    }
}
