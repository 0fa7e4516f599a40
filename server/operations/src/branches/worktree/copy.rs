//! Filling a new worktree with the files of the checkout that it was made from.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tine_checkpoint::Policy;
use tine_session::{Error, Result};
use tine_tools::git;

pub fn cannot(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::failed(format!("Cannot make the worktree: {}: {error}.", path.display()))
}

/// Copies the working files byte for byte, so that what `/apply` compares differs only by the branch's work.
pub fn copy(from: &Path, to: &Path, policy: &Policy) -> Result<()> {
    let untracked = untracked_files(from, policy)?;
    for path in git::list_files(from, &["--cached"])?.into_iter().chain(untracked) {
        let source = from.join(&path);
        let copied = to.join(&path);
        // A tracked file may be gone, or its folder may have become a link.
        let Ok(found) = source.symlink_metadata() else { continue };
        if !source.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder)) {
            continue;
        }
        if let Some(folder) = copied.parent() {
            fs::create_dir_all(folder).map_err(cannot(&copied))?;
        }
        if found.is_symlink() {
            let target = match source.canonicalize() {
                // Settings that a link shares with other projects would not be found from the copy.
                Ok(real) if is_agent_setting(&path) && !real.starts_with(from) => real,
                _ => fs::read_link(&source).map_err(cannot(&source))?,
            };
            tine_platform::paths::symlink(&target, &copied).map_err(cannot(&source))?;
        } else if found.is_file() {
            fs::copy(&source, &copied).map_err(cannot(&source))?;
        } else if source.join(".git").exists() {
            copy(&source, &copied, policy)?;
        }
    }
    Ok(())
}

/// The untracked files that a branch needs. Of the ignored ones, those are `.env` files and agents' settings.
fn untracked_files(from: &Path, policy: &Policy) -> Result<Vec<PathBuf>> {
    let ignored = git::list_files(from, &["--others", "--ignored", "--directory"])?;
    let mut untracked = git::list_files(from, &["--others"])?;
    for path in ignored {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_agent_setting(&path) && from.join(&path).symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let inside = git::list_files(&from.join(&path), &["--others", "--ignored"])?;
            // A folder in that list is a repository of its own, such as another agent's worktree.
            untracked.extend(
                inside.iter().map(|file| path.join(file)).filter(|file| !from.join(file).join(".git").exists()),
            );
        } else if is_agent_setting(&path) || name.starts_with(".env") {
            untracked.push(path);
        }
    }
    // A file that a rule hides stays behind, unless it may hold the rules themselves.
    let is_hidden = |path: &Path| policy.hidden.as_ref().is_some_and(|hidden| (hidden.test)(&from.join(path)));
    untracked.retain(|path| is_agent_setting(path) || !is_hidden(path));
    untracked.sort();
    untracked.dedup();
    Ok(untracked)
}

/// A branch has to obey the same rules and instructions as its parent, whether or not git tracks them.
fn is_agent_setting(path: &Path) -> bool {
    const NAMES: [&str; 6] = [".claude", ".mcp.json", ".tine", "AGENTS.md", "CLAUDE.local.md", "CLAUDE.md"];
    path.iter().any(|part| NAMES.iter().any(|name| part == *name))
}
