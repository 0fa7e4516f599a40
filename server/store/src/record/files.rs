//! What a session did to files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tine_checkpoint::Change;
use tine_protocol::ItemId;

use super::{Facts, is_default};
use crate::{EntryId, Link};

/// The changes made by one tool call, or by one restore.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Files {
    /// The call.
    pub item: ItemId,
    pub changes: Vec<Change>,
    /// Changes from while only a background command ran, with no sign that it made them.
    pub unclaimed: Vec<Change>,
    /// The commit that git had checked out before the call.
    pub head: Option<String>,
    pub restore: Option<Restoration>,
}

impl Files {
    /// Gives the changes that were made under a former path of the session's folder its present one.
    pub fn follow_renames(&mut self, facts: &Facts) {
        let all = self.changes.iter_mut().chain(&mut self.unclaimed);
        let earlier = all.filter(|change| facts.former_paths.contains(&change.root));
        earlier.for_each(|change| change.follow(&facts.place.folder));
    }

    /// The worktree's own changes, if this is an apply.
    pub fn applied(&self) -> &[Change] {
        match &self.restore {
            Some(Restoration { cause: Cause::Apply(changes), .. }) => changes,
            _ => &[],
        }
    }

    /// The files worth listing: no folders, and no build output.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.changes.iter().filter(|change| change.is_file() && !change.is_uncovered()).map(Change::full_path)
    }
}

/// Changes that the user asked Tine itself to make.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restoration {
    /// Names its journal. A restore whose token is in no log is rolled back.
    pub token: String,
    pub cause: Cause,
    /// The conversation then goes on from this entry: a `rewind` record follows.
    pub to: Option<Link>,
    /// More of this restore follows in the next record. Without that, this one counts for nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// `code` is false when the files were left as they were.
    Rewind { code: bool },
    /// Of a file or a hunk, from `/changes`.
    Revert,
    /// The worktree's own changes that were brought over.
    Apply(Vec<Change>),
    /// Of the restore in this entry.
    Undo { of: EntryId, code: bool },
}

/// The folder of its own that a branch was given: a git worktree or, where there is no git, a plain copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    /// The folder that `/apply` brings its changes to.
    pub parent_folder: PathBuf,
    /// The top of the checkout. The session's folder is this, or lies in it.
    pub top: PathBuf,
    /// Empty for a plain copy.
    pub git_branch: String,
    /// The commit that the git branch started at.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// The top of the checkout that it was copied from, then of those that that one came from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sources: Vec<PathBuf>,
    /// The folders in it that a Python outside the project would otherwise import from one of `sources`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub python_path: Vec<PathBuf>,
}

impl Worktree {
    pub fn has_git(&self) -> bool {
        !self.git_branch.is_empty()
    }
}
