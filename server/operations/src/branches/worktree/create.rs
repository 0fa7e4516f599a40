//! Making a worktree.

use std::fs;
use std::path::{Path, PathBuf};

use tine_engine::checkpoints::settings::{policy, store};
use tine_platform::private;
use tine_session::{Error, Host, Result, Session};
use tine_store::record::files::Worktree;
use tine_store::record::{Note, Topic};
use tine_tools::git;

use super::copy::{cannot, copy};
use super::place::roots;
use super::remove::remove;
use crate::branches::names::{random_ending, slug};

/// Also returns the branch's folder, which lies in the worktree as the parent's does in its checkout.
pub fn create(session: &Session, name: &str) -> Result<(Worktree, PathBuf)> {
    let host = session.host();
    let config = session.configure().wait()?;
    let Some(source) = config.repo.as_ref().map(|repo| &repo.worktree) else {
        return Err(Error::failed(
            "A worktree needs a git repository, and this folder is in none. Use /branch alone, or run `git init`.",
        ));
    };
    if !host.store.persists() {
        return Err(Error::usage(
            "A session that is not kept cannot have a worktree. Leave out --no-session-persistence.",
        ));
    }
    let stem = format!("{}-{}", slug(name), random_ending()).trim_start_matches('-').to_owned();
    let top = worktrees_folder(host, source)?.join(&stem);
    let git_branch = format!("tine/{stem}");
    let inside = config.folder.strip_prefix(source).unwrap_or(Path::new(""));
    let folder: PathBuf = top.join(inside).components().collect();

    let has_commit = git::run(source, &[&"rev-parse", &"--verify", &"HEAD"]).is_ok();
    let empty = if has_commit { "--no-checkout" } else { "--orphan" };
    git::run(source, &[&"worktree", &"add", &empty, &"-b", &git_branch, &top])?;
    let worktree = Worktree { parent_folder: config.folder.clone(), top, git_branch };
    let fill = || -> Result<()> {
        if has_commit {
            git::run(&worktree.top, &[&"read-tree", &"HEAD"])?;
        }
        copy(source, &worktree.top, &policy(&config))?;
        fs::create_dir_all(&folder).map_err(cannot(&folder))?;
        let policy = policy(&host.config(&folder)?);
        for root in roots(&worktree, &folder) {
            store(host, &folder).set_baseline(root, &policy)?;
        }
        Ok(())
    };
    if let Err(error) = fill() {
        remove(host, &worktree, &folder)?;
        return Err(error);
    }
    Ok((worktree, folder))
}

/// Makes the private folder that holds worktrees. It must lie outside the checkout `source`.
fn worktrees_folder(host: &Host, source: &Path) -> Result<PathBuf> {
    let data_dir = &host.home.data_dir;
    let mut folder = data_dir.canonicalize().map_err(cannot(data_dir))?.join("worktrees");
    if folder.starts_with(source) {
        folder = source.with_file_name(".tine-worktrees");
    }
    private::create_dir(&folder).map_err(cannot(&folder))?;
    Ok(folder)
}

pub fn moved_note(from: &Path, to: &Path) -> Note {
    let from = from.display();
    let to = to.display();
    let text = format!(
        "This conversation now works in {to}, a git worktree that starts as a copy of {from}. Use paths in the new \
         folder only. Ignored files, such as installed packages, were not copied."
    );
    Note::new(Topic::Event, "Moved to a worktree", text)
}
