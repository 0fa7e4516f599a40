//! What a git command that only reads would run, and which files it would print.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use tine_config::git::Repo;
use tine_config::git_settings;
use tine_platform::paths::from_bytes;
use tine_platform::{Stamp, Stat};

use super::options::is_listed;
use super::usage::Git;
use super::{Policy, known};
use crate::{git, paths};

const MAX_SUBMODULE_DEPTH: usize = 8;
/// How far back a `git log -p` without a limit of its own is followed.
const MAX_COMMITS: &str = "--max-count=2000";

/// Whether git, started in some folder, obeys settings that can run a program or reach outside the repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Settings {
    Inert,
    /// It does, and the user has trusted them.
    Trusted,
    /// It does, and this says which.
    Untrusted(String),
}

pub(super) fn settings(directory: &Path, policy: &Policy) -> Settings {
    match Repo::used_by_git(directory) {
        Ok(Some(repo)) => settings_of(&repo, policy, 0),
        Ok(None) => Settings::Inert,
        Err(folder) => {
            Settings::Untrusted(format!("{} may be a repository with settings of its own.", folder.display()))
        }
    }
}

/// Git also runs in each submodule, with the settings that it finds there.
fn settings_of(repo: &Repo, policy: &Policy, depth: usize) -> Settings {
    let active = git_settings::active(repo);
    let top = repo.worktree.display();
    if let Some(setting) = active.iter().find(|setting| !policy.trusts_git_setting(repo, setting)) {
        return Settings::Untrusted(format!(
            "Git's settings in {top} can run a program or read elsewhere: {setting}. `tine trust` there allows that."
        ));
    }
    let mut worst = if active.is_empty() { Settings::Inert } else { Settings::Trusted };
    let Some(submodules) = submodules(repo) else {
        return Settings::Untrusted(format!("Git cannot list the submodules of {top}."));
    };
    for folder in submodules.iter().filter(|folder| folder.join(".git").symlink_metadata().is_ok()) {
        worst = worst.max(match Repo::used_by_git(folder) {
            Ok(Some(inner)) if depth < MAX_SUBMODULE_DEPTH => settings_of(&inner, policy, depth + 1),
            _ => Settings::Untrusted(format!("Tine cannot tell what git runs in {}.", folder.display())),
        });
    }
    worst
}

/// Git is asked again only when its index has changed.
fn submodules(repo: &Repo) -> Option<Vec<PathBuf>> {
    type Known = HashMap<PathBuf, (Stamp, Vec<PathBuf>)>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let Ok(Stat { stamp, .. }) = Stat::at(&repo.git_dir.join("index")) else { return Some(Vec::new()) };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, folders)) = known.get(&repo.worktree).filter(|(known, _)| *known == stamp) {
        return Some(folders.clone());
    }
    let list = match git::run(&repo.worktree, &[&"ls-files", &"--stage", &"-z"]) {
        Ok(list) => list,
        Err(git::Error::Missing(_)) => Vec::new(),
        Err(git::Error::Failed { .. }) => return None,
    };
    // Each entry is the mode in octal, the object and the stage, then a tab and the path. Submodules are 160000.
    let entries = list.split(|byte| *byte == 0).filter(|entry| entry.starts_with(b"16"));
    let names = entries.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
    let folders: Vec<PathBuf> = names.map(|name| repo.worktree.join(from_bytes(name))).collect();
    known.insert(repo.worktree.clone(), (stamp, folders.clone()));
    Some(folders)
}

impl Git {
    /// Whether it prints lines of files that its operands need not name.
    pub fn prints_files(&self) -> bool {
        let has = |list| self.arguments.options.iter().any(|option| is_listed(&option.name, list));
        let operands = &self.arguments.operands;
        let names_each =
            !operands.is_empty() && operands.iter().all(|word| word.text.contains(':') && !word.is_dynamic);
        match self.command {
            "grep" => true,
            "cat-file" => operands.iter().any(|word| word.is_dynamic || is_object_id(&word.text)),
            "show" if names_each => false,
            "diff" | "show" => has(known::GIT_PATCH) || !has(known::GIT_SUMMARY),
            "log" | "diff-tree" => has(known::GIT_PATCH),
            _ => false,
        }
    }

    /// The files whose lines it would print, as git itself lists them. `None` if git will not say.
    pub fn printed_files(&self, directory: &Path, top: &Path) -> Option<Vec<PathBuf>> {
        let start: &[&str] = match self.command {
            "grep" => return self.searched_files(directory, top),
            // Unlike a list of names, this leaves out a file that was only touched.
            "diff" => &["diff", "--numstat"],
            "log" => &["log", "--format=", "--name-status", MAX_COMMITS],
            "show" => &["show", "--format=", "--name-status"],
            "diff-tree" => &["diff-tree", "-r", "--name-status"],
            _ => return None,
        };
        let mut arguments: Vec<String> = start.iter().chain(&["-z"]).map(|text| (*text).to_owned()).collect();
        let chooses = |name: &str| name == "--cc" || is_listed(name, known::GIT_CHOICE);
        for option in self.arguments.options.iter().filter(|option| chooses(&option.name)) {
            arguments.push(match (option.name.as_str(), &option.value) {
                ("-#", Some(count)) => format!("-{count}"),
                (name, Some(value)) if name.starts_with("--") => format!("{name}={value}"),
                (name, Some(value)) if !value.is_empty() => format!("{name}{value}"),
                (_, Some(_)) => return None,
                (name, None) => name.to_owned(),
            });
        }
        for (at, word) in self.arguments.operands.iter().enumerate() {
            if self.arguments.separator == Some(at) {
                arguments.push("--".to_owned());
            }
            let is_path = self.is_path(at, directory);
            if word.is_dynamic {
                return None;
            }
            // An id may be that of a file's content, which has no name to check. Then this fails.
            let suffix = if !is_path && is_object_id(&word.text) { "^{commit}" } else { "" };
            arguments.push(format!("{}{suffix}", word.text));
        }
        listed_by(&arguments, directory, top)
    }

    /// For `git grep`: the files of the index and of each revision that it names.
    fn searched_files(&self, directory: &Path, top: &Path) -> Option<Vec<PathBuf>> {
        let mut sources = Vec::new();
        let mut paths = Vec::new();
        for (at, word) in self.arguments.operands.iter().enumerate() {
            if word.is_dynamic {
                return None;
            } else if self.is_path(at, directory) {
                paths.push(word.text.clone());
            } else {
                sources.push(format!("--with-tree={}^{{commit}}", word.text));
            }
        }
        if sources.is_empty() {
            sources.push("--cached".to_owned());
        }
        let mut files = Vec::new();
        for source in &sources {
            let start = ["ls-files", "--full-name", "-z", source, "--"].map(str::to_owned);
            files.extend(listed_by(&[&start, &paths[..]].concat(), directory, top)?);
        }
        Some(files)
    }

    /// Whether this operand is a path, and not a revision.
    fn is_path(&self, at: usize, directory: &Path) -> bool {
        match self.arguments.separator {
            Some(first) => at >= first,
            None => directory.join(&self.arguments.operands[at].text).exists(),
        }
    }
}

/// The files that a git command with `-z` lists.
fn listed_by(arguments: &[String], directory: &Path, top: &Path) -> Option<Vec<PathBuf>> {
    let arguments: Vec<&dyn AsRef<OsStr>> = arguments.iter().map(|text| text as &dyn AsRef<OsStr>).collect();
    let list = git::run(directory, &arguments).ok()?;
    // Counts of lines come before a tab. The letters of a status are taken for names, which does no harm.
    let names = list.split(|byte| *byte == 0).filter_map(|entry| entry.splitn(3, |byte| *byte == b'\t').last());
    Some(names.map(|name| top.join(from_bytes(name.trim_ascii_start()))).collect())
}

/// The files of the index and of recent history, for a command whose revisions cannot be told.
pub(super) fn files_ever_tracked(top: &Path) -> Option<Vec<PathBuf>> {
    let log = ["log", "--all", "--format=", "--name-only", "--no-renames", "-z", MAX_COMMITS].map(str::to_owned);
    let mut files = tracked_files(top)?;
    files.extend(listed_by(&log, top, top).unwrap_or_default());
    files.sort();
    files.dedup();
    Some(files)
}

fn is_object_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The top of the checkout around `directory`.
pub(super) fn top(directory: &Path) -> Option<PathBuf> {
    Some(Repo::find(&paths::real(directory))?.worktree)
}

/// `None` if git will not say.
pub(super) fn tracked_files(top: &Path) -> Option<Vec<PathBuf>> {
    match git::list_files(top, &["--cached"]) {
        Ok(names) => Some(names.iter().map(|name| top.join(name)).collect()),
        Err(git::Error::Missing(_)) => Some(Vec::new()),
        Err(git::Error::Failed { .. }) => None,
    }
}
