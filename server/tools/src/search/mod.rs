//! Grep and Glob, and the walk that they share.

mod glob;
mod grep;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::{DirEntry, WalkBuilder, WalkState};
use tokio_util::sync::CancellationToken;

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

/// Gives each entry to one of several threads' visitors. Returns a note about those that could not be read, if any.
fn visit<V: FnMut(DirEntry) -> io::Result<()> + Send>(
    walk: &WalkBuilder,
    cancel: &CancellationToken,
    visitor: impl Fn() -> V,
) -> String {
    let unreadable = &AtomicUsize::new(0);
    walk.build_parallel().run(|| {
        let mut visitor = visitor();
        Box::new(move |entry| {
            if entry.map_err(io::Error::other).and_then(&mut visitor).is_err() {
                unreadable.fetch_add(1, Ordering::Relaxed);
            }
            if cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    match unreadable.load(Ordering::Relaxed) {
        0 => String::new(),
        count => format!("\n[{count} files or folders could not be read.]"),
    }
}
