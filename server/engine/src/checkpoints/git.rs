//! What a restore leaves as it is in git, and has to tell the user about.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dashmap::DashMap;
use tine_checkpoint::{BlobId, Plan, PlannedFile, State};
use tine_config::git::Repo;
use tine_session::text;
use tine_tools::git;

/// Git refuses to abort these over files that a restore has changed.
const OR_RESET: &str = " If git refuses, `git reset` ends it and leaves the files as they are.";
const DISCARDS: &str = " That also discards edits that are not committed.";

/// What marks each operation as open, its name, the command that aborts it, and advice. The first that fits counts.
const OPERATIONS: [(&str, &str, &str, &str); 9] = [
    ("rebase-merge", "rebase", "git rebase --abort", DISCARDS),
    ("rebase-apply/applying", "series of patches", "git am --abort", ""),
    ("rebase-apply", "rebase", "git rebase --abort", DISCARDS),
    ("MERGE_HEAD", "merge", "git merge --abort", OR_RESET),
    ("CHERRY_PICK_HEAD", "cherry-pick", "git cherry-pick --abort", OR_RESET),
    ("REVERT_HEAD", "revert", "git revert --abort", OR_RESET),
    ("sequencer", "cherry-pick or revert", "git cherry-pick --quit", ""),
    ("SQUASH_MSG", "squash merge", "git reset", ""),
    ("BISECT_LOG", "bisection", "git bisect reset", ""),
];

/// How many staged files are compared with a plan. Any more are taken to differ.
const MAX_COMPARED: usize = 50;

/// The repositories of the folder and of the planned files.
fn repositories(folder: &Path, plan: &Plan) -> Vec<Repo> {
    let mut folders: BTreeSet<_> =
        plan.files.iter().filter_map(|file| file.full_path().parent().map(Into::into)).collect();
    folders.insert(folder.to_owned());
    let mut tops = BTreeSet::new();
    folders.iter().filter_map(|folder| Repo::find(folder)).filter(|repo| tops.insert(repo.worktree.clone())).collect()
}

/// The planned files of which a commit would record a staged change, and not what the plan makes of them.
pub fn staged_otherwise(folder: &Path, plan: &Plan) -> Vec<PathBuf> {
    let restored = plan.files.iter().filter(|file| file.is_file() && (file.writes() || file.state == State::Conflict));
    let restored: HashMap<PathBuf, &PlannedFile> = restored.map(|file| (file.full_path(), file)).collect();
    if restored.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut compared = 0;
    for repo in repositories(folder, plan) {
        let staged = git::run(&repo.worktree, &[&"diff", &"--cached", &"--name-only", &"--no-renames", &"-z"]);
        for name in staged.unwrap_or_default().split(|byte| *byte == 0).map(tine_platform::paths::from_bytes) {
            let Some(file) = restored.get(&repo.worktree.join(name)) else { continue };
            let mut entry = OsString::from(":0:");
            entry.push(name);
            let in_index = || git::run(&repo.worktree, &[&"cat-file", &"blob", &entry]).ok();
            compared += 1;
            if compared > MAX_COMPARED || in_index().map(|bytes| BlobId::of(&bytes)) != file.target().blob() {
                found.push(file.full_path());
            }
        }
    }
    found
}

/// A note for each repository, of the folder or of a planned file, in which an operation is open.
pub fn open_operations(folder: &Path, plan: &Plan) -> Vec<String> {
    let note = |repo: Repo| {
        let (_, name, abort, advice) = OPERATIONS.into_iter().find(|(mark, ..)| has(&repo, mark))?;
        let place = if folder.starts_with(&repo.worktree) {
            String::new()
        } else {
            format!(
                " in {}",
                text::line(&repo.worktree.strip_prefix(folder).unwrap_or(&repo.worktree).to_string_lossy(), usize::MAX)
            )
        };
        Some(format!("A git {name} is still open{place}. End it before you commit: `{abort}`.{advice}"))
    };
    repositories(folder, plan).into_iter().filter_map(note).collect()
}

fn uses_reftable(repo: &Repo) -> bool {
    repo.common_dir.join("reftable").is_dir()
}

/// A reftable holds two of the marks in place of files.
fn has(repo: &Repo, mark: &str) -> bool {
    let in_reftable = matches!(mark, "CHERRY_PICK_HEAD" | "REVERT_HEAD") && uses_reftable(repo);
    if in_reftable { resolve(repo, mark).is_some() } else { repo.git_dir.join(mark).exists() }
}

fn resolve(repo: &Repo, name: &str) -> Option<String> {
    let output = git::run(&repo.worktree, &[&"rev-parse", &"--verify", &"--quiet", &name]).ok()?;
    hash(&String::from_utf8_lossy(&output))
}

/// Only git reads a reftable. It is asked again when the list of tables has changed.
fn commit_in_reftable(repo: &Repo) -> String {
    static KNOWN: LazyLock<DashMap<PathBuf, (String, String)>> = LazyLock::new(DashMap::new);
    let list = |folder: &Path| fs::read_to_string(folder.join("reftable/tables.list")).unwrap_or_default();
    let tables = list(&repo.common_dir) + &list(&repo.git_dir);
    if let Some(known) = KNOWN.get(&repo.git_dir).filter(|known| known.0 == tables) {
        return known.1.clone();
    }
    let commit = resolve(repo, "HEAD").unwrap_or_default();
    KNOWN.insert(repo.git_dir.clone(), (tables, commit.clone()));
    commit
}

/// The commit that is checked out. Empty before the first.
pub fn commit(repo: &Repo) -> Option<String> {
    if uses_reftable(repo) {
        return Some(commit_in_reftable(repo));
    }
    let read = |path: &Path| fs::read_to_string(path).ok();
    let head = read(&repo.git_dir.join("HEAD"))?;
    let Some(name) = head.trim().strip_prefix("ref: ") else { return hash(&head) };
    let packed = || {
        let list = read(&repo.common_dir.join("packed-refs"))?;
        hash(list.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))?)
    };
    Some(read(&repo.common_dir.join(name)).and_then(|loose| hash(&loose)).or_else(packed).unwrap_or_default())
}

fn hash(text: &str) -> Option<String> {
    text.get(..12).filter(|start| start.bytes().all(|byte| byte.is_ascii_hexdigit())).map(Into::into)
}
