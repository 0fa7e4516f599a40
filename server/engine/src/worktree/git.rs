//! Git's side of a worktree.

use std::path::Path;

use tine_platform::Lock;
use tine_session::{Host, Result};
use tine_store::record::files::Worktree;
use tine_tools::git;

use super::copy::cannot;

/// Git fails if it meets a worktree that another git is halfway through adding or removing.
fn one_at_a_time(host: &Host) -> Result<Lock> {
    let path = host.home.data_dir.join("worktrees.lock");
    Lock::at(&path).map_err(cannot(&path))
}

fn exists(checkout: &Path, revision: &str) -> bool {
    git::run(checkout, &[&"rev-parse", &"--verify", &"--end-of-options", &format!("{revision}^{{commit}}")]).is_ok()
}

/// Adds the worktree with no files. One that is brought back finds its git branch again if that had commits.
pub fn add(host: &Host, source: &Path, worktree: &Worktree) -> Result<()> {
    let Worktree { top, git_branch, .. } = worktree;
    let _lock = one_at_a_time(host)?;
    let start = worktree.commit.as_deref().into_iter().chain(["HEAD"]).find(|start| exists(source, start));
    if exists(source, &format!("refs/heads/{git_branch}")) {
        git::run(source, &[&"worktree", &"add", &"--no-checkout", &"--", top, git_branch])?;
    } else if let Some(start) = start {
        git::run(source, &[&"worktree", &"add", &"--no-checkout", &"-b", git_branch, &"--", top, &start])?;
    } else {
        git::run(source, &[&"worktree", &"add", &"--orphan", &"-b", git_branch, top])?;
        return Ok(());
    }
    git::run(top, &[&"read-tree", &"HEAD"])?;
    Ok(())
}

/// A submodule's settings name the folder of its files, which for a copy is simply the one around its `.git`.
pub fn detach_copy(checkout: &Path) {
    let settings = checkout.join(".git/config");
    // Git also fails if there is no such setting.
    if let Err(error) = git::run(Path::new("/"), &[&"config", &"--file", &settings, &"--unset-all", &"core.worktree"]) {
        tracing::debug!("{error}");
    }
}

/// Removes the worktree, also if it is half made or its folder is gone, and its git branch unless that has commits of
/// its own. Any step may find nothing to do.
pub fn remove(host: &Host, worktree: &Worktree) {
    let _lock = one_at_a_time(host).inspect_err(|error| tracing::warn!("{error}"));
    let remove_from =
        |folder| git::run(folder, &[&"worktree", &"remove", &"--force", &"--force", &"--", &worktree.top]);
    let removed = remove_from(&worktree.top).or_else(|_| remove_from(&worktree.parent_folder));
    let deleted = git::run(&worktree.parent_folder, &[&"branch", &"--delete", &"--", &worktree.git_branch]);
    if let Err(error) = removed.and(deleted) {
        tracing::debug!("{error}");
    }
}
