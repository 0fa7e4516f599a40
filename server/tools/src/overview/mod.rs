//! What a model would otherwise spend its first calls on: the state of the repository, and how to check the project.

mod checks;

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use tine_config::git::Repo;
use tine_config::secret_files::holds_secrets;

use crate::output::shorten;
use crate::{Workspace, git};

const MAX_FILES: usize = 12;
const MAX_LINE_BYTES: usize = 80;
/// This ends only a git that is stuck, or one in a huge repository.
const PATIENCE: Duration = Duration::from_secs(2);
/// From about 5,000 files on, a status takes long enough to be felt, and is left to [`slow_status`].
const LARGE_INDEX_BYTES: u64 = 400_000;

/// A few lines, or none if there is nothing to say. This blocks.
pub fn describe(workspace: &Workspace) -> String {
    let mut parts = Vec::new();
    if let Some(repo) = repository(workspace) {
        std::thread::scope(|scope| {
            let commits = scope.spawn(|| recent_commits(workspace));
            if !is_large(&repo) {
                parts.extend(uncommitted(workspace, &repo));
            }
            parts.extend(commits.join().ok().flatten().map(|commits| format!("Last commits:\n{commits}")));
        });
    }
    let checks = checks::commands(workspace);
    if !checks.is_empty() {
        parts.push(format!("Likely checks: {}", checks.join("; ")));
    }
    workspace.environment.mask(&parts.join("\n")).into_owned()
}

/// The uncommitted files of a repository so large that [`describe`] leaves them out. This blocks.
pub fn slow_status(workspace: &Workspace) -> Option<String> {
    let status = uncommitted(workspace, &repository(workspace).filter(is_large)?)?;
    Some(workspace.environment.mask(&status).into_owned())
}

fn is_large(repo: &Repo) -> bool {
    repo.git_dir.join("index").metadata().is_ok_and(|index| index.len() > LARGE_INDEX_BYTES)
}

/// The project's repository, unless a rule guards its files.
pub fn repository(workspace: &Workspace) -> Option<Repo> {
    let repo = Repo::used_by_git(&workspace.folder).ok()??;
    if workspace.policy.conceals(&repo.git_dir.join("HEAD")) { None } else { Some(repo) }
}

/// A line for each of the last three. This blocks.
pub fn recent_commits(workspace: &Workspace) -> Option<String> {
    let log = git::run_within(&workspace.folder, &[&"log", &"-3", &"--no-color", &"--format=%h %s", &"--"], PATIENCE)?;
    let lines: Vec<_> = String::from_utf8_lossy(&log).lines().map(one_line).collect();
    Some(lines.join("\n"))
}

fn uncommitted(workspace: &Workspace, repo: &Repo) -> Option<String> {
    // The repository's settings could name any other folder as its own.
    let mut work_tree = OsString::from("--work-tree=");
    work_tree.push(&repo.worktree);
    let arguments: [&dyn AsRef<OsStr>; 8] =
        [&work_tree, &"status", &"--porcelain", &"-z", &"--no-renames", &"--ignore-submodules=all", &"--", &"."];
    let status = git::run_within(&workspace.folder, &arguments, PATIENCE)?;
    if status.is_empty() {
        return Some("Nothing uncommitted.".to_owned());
    }
    let entries: Vec<_> = status.split(|byte| *byte == 0).filter_map(|entry| entry.split_at_checked(3)).collect();
    let mut lines = vec!["Uncommitted:".to_owned()];
    let mut listed = 0;
    for (state, name) in &entries {
        if listed == MAX_FILES {
            break;
        }
        let path = repo.worktree.join(tine_platform::paths::from_bytes(name));
        if !workspace.policy.conceals(&path) && !holds_secrets(&path) {
            let slash = if name.ends_with(b"/") { "/" } else { "" };
            lines.push(one_line(&format!("{}{}{slash}", String::from_utf8_lossy(state), workspace.label(&path))));
            listed += 1;
        }
    }
    if entries.len() > listed {
        lines.push(format!("[{} not listed]", entries.len() - listed));
    }
    Some(lines.join("\n"))
}

/// The repository chose this text, so it may neither start a line nor close the note that it stands in.
fn one_line(text: &str) -> String {
    shorten(text, MAX_LINE_BYTES).replace(char::is_control, "?").replace("</", "<\\/")
}
