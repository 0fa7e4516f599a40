//! Where a worktree is, and where it came from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_checkpoint::Change;
use tine_engine::worktree::{changes_in, of};
use tine_session::{Client, Host, Result};
use tine_store::catalog::Row;
use tine_store::record::files::Worktree;
use tine_store::record::{Fact, Facts, Origin, Place};
use tine_tools::git;

/// The files that changed in the worktree outside the session's folder, which `/apply` does not reach.
pub fn beside(host: &Host, facts: &Facts) -> Result<Vec<Change>> {
    let folder = &facts.place.folder;
    let Some(worktree) = of(facts).filter(|worktree| worktree.top != *folder) else { return Ok(Vec::new()) };
    let mut changes = changes_in(host, facts, &worktree.top, "", &[])?;
    changes.retain(|change| change.is_file() && !change.full_path().starts_with(folder));
    Ok(changes)
}

/// Whether a worktree that the session works in is its own concern. Most subagents only use their parent's.
pub fn is_own(row: &Row) -> bool {
    row.origin != Origin::Subagent || row.facts().work.isolated
}

/// The folders of the worktrees that were made from `folder`, and of those made from them in turn.
pub fn copies_of<'a>(rows: &'a [Row], folder: &Path) -> HashSet<&'a PathBuf> {
    let rows: Vec<_> = rows.iter().filter(|row| !row.dirs.is_empty()).collect();
    let mut copies = HashSet::new();
    let mut originals = HashSet::from([folder]);
    while !originals.is_empty() {
        let is_copy = |row: &&&Row| {
            row.dirs.iter().any(|dir| originals.contains(&**dir))
                && of(&row.facts()).is_some_and(|worktree| originals.contains(&*worktree.parent_folder))
        };
        let found = rows.iter().filter(is_copy).map(|row| &row.folder);
        originals = found.filter(|copy| copies.insert(*copy)).map(PathBuf::as_path).collect();
    }
    copies
}

/// Ties the worktrees that were made from the folder `old` to its new path.
pub fn follow_rename(client: &Arc<Client>, old: &Path, new: &Path) -> Result<()> {
    for row in client.host.store.catalog()?.rows.iter().filter(|row| row.dirs.iter().any(|dir| dir == old)) {
        let Some(worktree) = row.facts().worktree.filter(|worktree| worktree.parent_folder == old) else { continue };
        // `/apply` needs no git, so the branch is of use even if this fails.
        if worktree.has_git()
            && let Err(error) = git::run(new, &[&"worktree", &"repair", &worktree.top])
        {
            tracing::warn!("{error}");
        }
        let branch = client.open(&row.id)?;
        branch.set(Fact::Place(Place::of(&row.folder))).wait()?;
        branch.set(Fact::Worktree(Some(Worktree { parent_folder: new.to_owned(), ..worktree }))).wait()?;
    }
    Ok(())
}
