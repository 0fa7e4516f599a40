//! The git repository around a folder, found by reading `.git` and running nothing.

use std::path::{Path, PathBuf};

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    /// The top of this checkout.
    pub worktree: PathBuf,
    /// The git folder that all worktrees of the repository share.
    pub common_dir: PathBuf,
    /// The git folder that holds this checkout's `HEAD`.
    pub git_dir: PathBuf,
}

impl Repo {
    pub fn find(folder: &Path) -> Option<Self> {
        folder.canonicalize().ok()?.ancestors().find_map(Self::at)
    }

    fn at(worktree: &Path) -> Option<Self> {
        let mut git_dir = worktree.join(".git");
        if git_dir.metadata().ok()?.is_file() {
            git_dir = worktree.join(line(&git_dir)?.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
        }
        let common_dir = pointer(&git_dir, "commondir").unwrap_or_else(|| git_dir.clone());
        git_dir.join("HEAD").exists().then(|| Self { worktree: worktree.to_owned(), common_dir, git_dir })
    }

    /// `None` when `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        let head = line(&self.git_dir.join("HEAD"))?;
        // A repository that keeps its references in a reftable has this placeholder in `HEAD`.
        head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
    }

    /// The checkout that this one was added to with `git worktree add`, or else this one.
    pub fn main_worktree(&self) -> &Path {
        // Any folder can claim to be a worktree, so the repository has to name it in return.
        let registered = self.git_dir.parent() == Some(&self.common_dir.join("worktrees"))
            && self.common_dir.ends_with(".git")
            && pointer(&self.git_dir, "gitdir") == Some(self.worktree.join(".git"));
        self.common_dir.parent().filter(|_| registered).unwrap_or(&self.worktree)
    }
}

fn line(path: &Path) -> Option<String> {
    Some(text::read(path).ok()??.trim().to_owned())
}

/// The real path that the file `name` in `dir` holds.
fn pointer(dir: &Path, name: &str) -> Option<PathBuf> {
    dir.join(line(&dir.join(name))?).canonicalize().ok()
}
