//! Where a worktree is, and where it came from.

use std::path::Path;
use std::sync::Arc;

use tine_checkpoint::Change;
use tine_engine::checkpoints::settings::{policy, store};
use tine_session::{Client, Host, Result};
use tine_store::record::files::Worktree;
use tine_store::record::{Fact, Facts, Place};
use tine_tools::git;

/// `None` too for a session that has been moved out of its worktree.
pub fn of(facts: &Facts) -> Option<&Worktree> {
    facts.worktree.as_ref().filter(|worktree| facts.place.folder.starts_with(&worktree.top))
}

/// The session's folder, and the top of the worktree if that is another. Each has a baseline in the checkpoints.
pub fn roots<'a>(worktree: &'a Worktree, folder: &'a Path) -> Vec<&'a Path> {
    if worktree.top == folder { vec![folder] } else { vec![folder, &worktree.top] }
}

/// The files that changed in the worktree outside the session's folder, which `/apply` does not reach.
pub fn beside(host: &Host, worktree: &Worktree, folder: &Path) -> Result<Vec<Change>> {
    if worktree.top == folder {
        return Ok(Vec::new());
    }
    let policy = policy(&host.config(folder)?);
    let mut changes = store(host, folder).since_baseline(&worktree.top, "", &[], &policy)?;
    changes.retain(|change| change.is_file() && !change.full_path().starts_with(folder));
    Ok(changes)
}

/// Ties the worktrees that were made from the folder `old` to its new path.
pub fn follow_rename(client: &Arc<Client>, old: &Path, new: &Path) -> Result<()> {
    for row in client.host.store.catalog()?.rows.iter().filter(|row| row.dirs.iter().any(|dir| dir == old)) {
        let Some(worktree) = row.facts().worktree.filter(|worktree| worktree.parent_folder == old) else { continue };
        // `/apply` needs no git, so the branch is of use even if this fails.
        if let Err(error) = git::run(new, &[&"worktree", &"repair", &worktree.top]) {
            tracing::warn!("{error}");
        }
        let branch = client.open(&row.id)?;
        branch.set(Fact::Place(Place::of(&row.folder))).wait()?;
        branch.set(Fact::Worktree(Some(Worktree { parent_folder: new.to_owned(), ..worktree }))).wait()?;
    }
    Ok(())
}
