//! Grep and Glob, and the walk that they share.

mod glob;
mod grep;
mod left_out;
mod listing;
mod repository;
mod secrets;
mod walk;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::{DirEntry, WalkBuilder, WalkState};
use tokio_util::sync::CancellationToken;

pub(crate) use glob::Glob;
pub(crate) use grep::Grep;
use left_out::LeftOut;
pub use repository::describe_repository;
pub use walk::walk;

use crate::files::lookalike;
use crate::{Workspace, paths};

/// A [`walk`] without what a rule hides. It stays under `root`, the real path of what the model wrote as `written`.
fn search(workspace: &Workspace, written: &str, root: &Path) -> Result<(WalkBuilder, LeftOut), String> {
    if !root.exists() {
        let advice = lookalike::real_name(root, workspace).unwrap_or_else(|| "Check the path".to_owned());
        return Err(format!("There is no file or folder {}. {advice}.", root.display()));
    }
    let policy = workspace.policy.clone();
    let real = root.to_owned();
    let written = paths::lexical(&paths::absolute(written, &workspace.folder));
    let visible = move |path: &Path| {
        let by_link = || path.strip_prefix(&real).is_ok_and(|rest| policy.conceals(&written.join(rest)));
        !(policy.conceals(path) || (written != real && by_link()))
    };
    let left_out = LeftOut::default();
    let collector = left_out.clone();
    Ok((walk::walk_with(root, &workspace.folder, visible, move |entry| collector.add(entry)), left_out))
}

/// The globs that `pattern` may stand for. Its brackets may be part of a name, as in `app/[id]/*.js`, and so may its
/// braces, as in `{{name}}/setup.py`.
fn readings(pattern: &str) -> Vec<String> {
    let mut literal = Vec::new();
    let mut escaped = pattern.to_owned();
    for (open, close) in [('[', ']'), ('{', '}')] {
        if pattern.contains(open) && pattern.contains(close) && !pattern.contains('\\') {
            escaped = escaped.replace(open, &format!("\\{open}")).replace(close, &format!("\\{close}"));
            literal.push(escaped.clone());
        }
    }
    let mut all = vec![pattern.to_owned()];
    all.extend(literal);
    // A name such as `[user-id]` is no valid glob. If no reading is, the pattern stays for its error.
    all.retain(|reading| globset::Glob::new(reading).is_ok());
    if all.is_empty() { vec![pattern.to_owned()] } else { all }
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
