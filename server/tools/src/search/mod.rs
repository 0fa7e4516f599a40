//! Grep and Glob, and the walk that they share.

mod glob;
mod grep;

use std::path::Path;

use ignore::WalkBuilder;

pub(crate) use glob::Glob;
pub(crate) use grep::Grep;

use crate::{Workspace, paths};

/// Hidden files are in. Ignored files, version control's own folders and what a rule hides are out. Links are not
/// followed, so the walk stays under `root`, the real path of what the model wrote as `written`.
fn walk(workspace: &Workspace, written: &str, root: &Path) -> Result<WalkBuilder, String> {
    if !root.exists() {
        return Err(format!("There is no file or folder {}. Check the path.", root.display()));
    }
    let mut walk = WalkBuilder::new(root);
    let (policy, real) = (workspace.policy.clone(), root.to_owned());
    let written = paths::lexical(&paths::absolute(written, &workspace.folder));
    walk.hidden(false).require_git(false).filter_entry(move |entry| {
        let by_link = || entry.path().strip_prefix(&real).is_ok_and(|rest| policy.conceals(&written.join(rest)));
        let is_history = matches!(entry.file_name().to_str(), Some(".git" | ".hg" | ".jj" | ".svn"));
        !(is_history || policy.conceals(entry.path()) || (written != real && by_link()))
    });
    Ok(walk)
}

fn unreadable_note(count: usize) -> String {
    if count == 0 { String::new() } else { format!("\n[{count} files or folders could not be read.]") }
}
