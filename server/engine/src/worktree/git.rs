//! Git's side of a worktree.

use std::ffi::OsStr;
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
        // `--orphan` does this in one step, but only since git 2.42.
        git::run(source, &[&"worktree", &"add", &"--no-checkout", &"--detach", &"--", top, &empty_commit(source)?])?;
        git::run(top, &[&"symbolic-ref", &"HEAD", &format!("refs/heads/{git_branch}")])?;
        return Ok(());
    }
    git::run(top, &[&"read-tree", &"HEAD"])?;
    Ok(())
}

/// A commit on no branch, for a worktree to start from in a repository that has none.
fn empty_commit(checkout: &Path) -> Result<String> {
    let tree = line(checkout, &[&"mktree"])?;
    let (name, email) = ("user.name=Tine", "user.email=tine@localhost");
    line(checkout, &[&"-c", &name, &"-c", &email, &"commit-tree", &"--no-gpg-sign", &"-m", &"Empty", &tree])
}

fn line(checkout: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git::run(checkout, arguments)?).trim().to_owned())
}

/// Commits that were made on a detached `HEAD` would go with the worktree, so they get a git branch.
pub fn keep_detached_commits(worktree: &Worktree) -> Result<()> {
    let Worktree { top, git_branch, .. } = worktree;
    if !top.join(".git").is_file() || !exists(top, "HEAD") {
        return Ok(());
    }
    if line(top, &[&"for-each-ref", &"--count=1", &"--contains", &"HEAD"])?.is_empty() {
        let commit = line(top, &[&"rev-parse", &"--short", &"HEAD"])?;
        git::run(top, &[&"branch", &"--", &format!("{git_branch}-{commit}"), &"HEAD"])?;
    }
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
