//! What a session did to files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tine_checkpoint::Change;
use tine_protocol::ItemId;

/// The changes made by one tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Files {
    pub item: ItemId,
    pub changes: Vec<Change>,
}

impl Files {
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changes.iter().map(Change::full_path)
    }
}

/// The git worktree that a branch was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    /// The folder that `/apply` brings its changes to.
    pub parent_folder: PathBuf,
}
