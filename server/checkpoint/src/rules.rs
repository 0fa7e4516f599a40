//! Which paths a checkpoint covers. Patterns are compiled only when a new name has to be judged.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::policy::is_metadata;
use crate::{Policy, Reason, Tracked, disk};

/// Compiled patterns are dropped when there are this many sets.
const MAX_COMPILED: usize = 4096;

fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.exists() && !disk::is_placeholder(&git)
}

/// Keeps compiled patterns between scans.
#[derive(Default)]
pub struct Compiled(Mutex<HashMap<u64, Arc<Patterns>>>);

impl Compiled {
    fn get(&self, folder: &Path, text: String) -> Arc<Patterns> {
        let key = key_of((folder, &text));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() >= MAX_COMPILED {
            all.clear();
        }
        let new = || Arc::new(Patterns { key, folder: folder.to_owned(), text, matcher: OnceLock::new() });
        all.entry(key).or_insert_with(new).clone()
    }
}

struct Patterns {
    key: u64,
    folder: PathBuf,
    text: String,
    matcher: OnceLock<Gitignore>,
}

impl Patterns {
    fn matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(&self.folder);
            // A pattern that cannot be read ignores nothing, so more is captured, never less.
            for line in self.text.trim_start_matches('\u{feff}').lines() {
                if let Err(error) = builder.add_line(None, line) {
                    tracing::debug!(%error, "passing over an ignore pattern");
                }
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

/// The rules in force in one folder.
#[derive(Clone)]
pub struct Rules<'a> {
    pub key: u64,
    policy: &'a Policy,
    compiled: &'a Compiled,
    /// Tine's own data, in case it lies inside the root.
    data: &'a Path,
    excluded: Arc<Patterns>,
    /// Outermost first.
    ignored: Vec<Arc<Patterns>>,
    tracked: Tracked,
}

impl<'a> Rules<'a> {
    /// The settings alone, with no ignore file.
    pub fn new(root: &Path, data: &'a Path, policy: &'a Policy, compiled: &'a Compiled) -> Self {
        let excluded = compiled.get(root, policy.exclude.join("\n"));
        let key = key_of((excluded.key, policy.hidden.as_ref().map(|hidden| &hidden.key), policy.limits.file_bytes));
        Self { key, policy, compiled, data, excluded, ignored: Vec::new(), tracked: Arc::default() }
    }

    /// Adds the ignore files above `root` in its repository, unless they ignore the root itself.
    pub fn above(self, root: &Path) -> Self {
        let Some(depth) = root.ancestors().position(is_repository) else { return self };
        let folders: Vec<_> = root.ancestors().take(depth + 1).collect();
        let mut rules = self.clone();
        for pair in folders.windows(2).rev() {
            rules = rules.enter(pair[1], pair[1] == folders[depth]);
            if rules.matches(pair[0], true) {
                return self;
            }
        }
        rules
    }

    /// Adds a folder's own ignore files. As in git, a repository inherits none.
    pub fn enter(&self, folder: &Path, is_repository: bool) -> Self {
        static GLOBAL: OnceLock<Option<PathBuf>> = OnceLock::new();
        let mut rules = self.clone();
        let mut files = Vec::new();
        if is_repository {
            rules.ignored.clear();
            rules.tracked = self.policy.tracked.map(|tracked| tracked(folder)).unwrap_or_default();
            files.extend(GLOBAL.get_or_init(gitconfig_excludes_path).clone());
            files.push(folder.join(".git/info/exclude"));
        }
        files.push(folder.join(".gitignore"));
        let texts = files.iter().filter(|file| file.is_file()).filter_map(|file| fs::read(file).ok());
        let text = texts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect::<Vec<_>>().join("\n");
        let patterns = self.compiled.get(folder, text);
        rules.key = key_of((self.key, patterns.key, is_repository.then_some(&rules.tracked)));
        rules.ignored.push(patterns);
        rules
    }

    /// Why a path is left out, given that its folder is not.
    pub fn judge(&self, path: &Path, name: &str, is_folder: bool) -> Option<Reason> {
        if is_metadata(name)
            || path == self.data
            || self.excluded.matcher().matched(path, is_folder).is_ignore()
            || self.policy.hidden.as_ref().is_some_and(|hidden| (hidden.test)(path))
        {
            return Some(Reason::Excluded);
        }
        let always = !is_folder && name.starts_with(".env");
        (!always && self.is_ignored(path, is_folder)).then_some(Reason::Ignored)
    }

    /// As in git, no pattern applies to a tracked file. An ignored folder is entered for that file alone.
    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let mut entered = path.ancestors().skip(1).filter(|folder| self.tracked.contains(*folder));
        !self.tracked.contains(path)
            && (self.matches(path, is_folder) || entered.any(|folder| self.matches(folder, true)))
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let above = self.ignored.iter().rev().filter(|patterns| !patterns.folder.starts_with(path));
        let mut verdicts = above.map(|patterns| patterns.matcher().matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
