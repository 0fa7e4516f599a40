//! Bringing a worktree branch's changes to its parent's folder. The parent records it, and can undo it.

use std::path::{Path, PathBuf};

use tine_checkpoint::{Plan, PlannedFile};
use tine_engine::checkpoints::edited_files;
use tine_engine::checkpoints::settings::store;
use tine_session::{Error, Result, Session};
use tine_store::record::files::{Cause, Worktree};

pub use super::transfer::receiver;
use super::transfer::{self, is_work};
use super::worktree;
use crate::rewind::report::is_listed;
use crate::rewind::restore::{self, Proposal};

/// A branch whose work can be applied, and where that work goes.
pub struct Route {
    pub branch: Session,
    pub worktree: Worktree,
    /// The session that records the apply. It is usually the parent.
    pub receiver: Session,
}

impl Route {
    pub fn of(branch: Session) -> Result<Self> {
        let facts = &branch.state().facts;
        let Some(worktree) = worktree::of(facts).cloned() else {
            return Err(Error::failed(
                "This session has no worktree, so its changes are in the folder already. To apply a branch's, use `/apply NAME`.",
            ));
        };
        if !worktree::is_discarded(branch.host(), facts) && !facts.place.folder.is_dir() {
            return Err(Error::failed(format!(
                "The worktree of {}, {}, is gone, so there is nothing to apply. /delete removes what is left of it.",
                branch.state().label(),
                facts.place.folder.display()
            )));
        }
        if !worktree.parent_folder.is_dir() {
            return Err(Error::failed(format!(
                "The parent's folder, {}, is gone. If it was renamed, resume the parent there first.",
                worktree.parent_folder.display()
            )));
        }
        let receiver = match receiver(&branch.client, facts)? {
            Some(parent) => parent,
            // The parent has been deleted, so a new session in its folder keeps the record.
            None => branch.start_relative(None, branch.client.facts(&worktree.parent_folder)).wait()?,
        };
        Ok(Self { branch, worktree, receiver })
    }

    /// What an apply would do now. `None` if the parent's folder has all of the branch's changes.
    pub fn propose(&self) -> Result<Option<Proposal>> {
        let host = self.branch.host();
        let facts = &self.branch.state().facts;
        let folder = &facts.place.folder;
        let scope = restore::scope(&self.receiver)?;
        let edited = edited_files(&self.branch);
        let (mut plan, changes) = transfer::plan(host, facts, Some(&self.receiver), &edited, &scope)?;
        plan.files.retain(|file| is_work(file) || !file.is_file());
        // These are outside the receiver's folders, so the plan lists each as left out.
        let mut beside = worktree::beside(host, facts)?;
        beside.retain(is_listed);
        plan.files.extend(store(host, folder).plan_revert(&beside, &scope)?.files);
        plan.files.sort_by_cached_key(PlannedFile::full_path);
        if !plan.files.iter().any(is_work) {
            return Ok(None);
        }
        Ok(Some(Proposal::for_files(&self.receiver, plan, scope, Cause::Apply(changes))))
    }

    /// The same, but each of the `taken` files or folders comes from the branch that it is paired with.
    pub fn propose_with(&self, taken: &[(Self, PathBuf)]) -> Result<Option<Proposal>> {
        let mut files = Vec::new();
        let mut changes = Vec::new();
        let mut add = |route: &Self, is_wanted: &dyn Fn(&Path) -> bool| -> Result<usize> {
            let Some(Proposal { plan, cause: Cause::Apply(brought), .. }) = route.propose()? else { return Ok(0) };
            let before = files.len();
            files.extend(plan.files.into_iter().filter(|file| is_wanted(&file.path)));
            changes.extend(brought.into_iter().filter(|change| is_wanted(&change.path)));
            Ok(files.len() - before)
        };
        add(self, &|path| taken.iter().all(|(_, taken)| !path.starts_with(taken)))?;
        for (index, (other, taken_path)) in taken.iter().enumerate() {
            let overlaps =
                |(_, earlier): &(Self, PathBuf)| earlier.starts_with(taken_path) || taken_path.starts_with(earlier);
            let shown = taken_path.display();
            if taken[..index].iter().any(overlaps) {
                return Err(Error::usage(format!("{shown} is taken twice. Take each file from one branch.")));
            }
            if other.worktree.parent_folder != self.worktree.parent_folder
                || add(other, &|path| path.starts_with(taken_path))? == 0
            {
                let name = other.branch.state().label();
                return Err(Error::usage(format!(
                    "{name} has no change to {shown} to take. /compare shows its files."
                )));
            }
        }
        if !files.iter().any(is_work) {
            return Ok(None);
        }
        files.sort_by_cached_key(PlannedFile::full_path);
        let scope = restore::scope(&self.receiver)?;
        Ok(Some(Proposal::for_files(&self.receiver, Plan { files }, scope, Cause::Apply(changes))))
    }
}
