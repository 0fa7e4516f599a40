//! Git's ignore rules. Checkpoints, search and completion all judge a path by these.

mod patterns;

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::gitconfig_excludes_path;
pub use patterns::Compiled;
pub(crate) use patterns::Patterns;
use tine_platform::placeholder::is_placeholder;
use tine_text::bom;

/// Git passes over a larger ignore file too.
const MAX_FILE_BYTES: u64 = 100 << 20;

pub(crate) fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.exists() && !is_placeholder(&git)
}

/// What a repository's index and settings add to its `.gitignore` files.
#[derive(Default)]
pub struct Repository {
    /// From its top.
    tracked: BTreeSet<PathBuf>,
    /// Differs whenever `tracked` does.
    tracked_key: u64,
    /// `core.excludesFile`, if git was asked and has one.
    pub excludes_file: Option<PathBuf>,
    /// The git folder with `info/exclude`, which a worktree shares with its main checkout.
    pub common_dir: Option<PathBuf>,
    /// `core.ignoreCase`.
    pub ignores_case: bool,
}

/// Takes the top of a repository.
pub type Describe = fn(&Path) -> Arc<Repository>;

impl Repository {
    pub fn tracking(files: Vec<PathBuf>) -> Self {
        Self { tracked_key: key_of(&files), tracked: files.into_iter().collect(), ..Self::default() }
    }

    /// Whether `path` is a tracked file, or a folder with one in it.
    fn tracks(&self, path: &Path) -> bool {
        let mut from_path = self.tracked.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_path.next().is_some_and(|file| file.starts_with(path))
    }

    /// Weakest first.
    fn exclude_files(&self, top: &Path) -> Vec<PathBuf> {
        static USERS: OnceLock<Option<PathBuf>> = OnceLock::new();
        let users = self.excludes_file.clone().or_else(|| USERS.get_or_init(gitconfig_excludes_path).clone());
        let own = self.common_dir.clone().unwrap_or_else(|| top.join(".git")).join("info/exclude");
        users.into_iter().chain([own]).collect()
    }
}

/// The ignore rules in force in one folder. The default has none.
#[derive(Clone, Default)]
pub struct Ignores {
    /// Differs whenever a verdict may.
    pub(crate) key: u64,
    /// Outermost first.
    patterns: Vec<Arc<Patterns>>,
    /// With its top.
    repository: Option<(PathBuf, Arc<Repository>)>,
}

impl Ignores {
    /// The rules that `root` gets from the folders above it: up to the top of its repository, or with none, of
    /// `project`. An ignored folder that is asked for by name is a fresh start, since all in it would be left out.
    pub fn above(root: &Path, project: &Path, compiled: &Compiled, describe: Option<Describe>) -> Self {
        let repository = root.ancestors().find(|folder| is_repository(folder));
        let top = repository.unwrap_or(project);
        let folders: Vec<&Path> = root.ancestors().take_while(|folder| folder.starts_with(top)).collect();
        let mut ignores = Self::default();
        for pair in folders.windows(2).rev() {
            let [inner, outer] = [pair[0], pair[1]];
            ignores = ignores.enter(outer, Some(outer) == repository, compiled, describe);
            if ignores.matches(inner, true) {
                ignores = Self::default();
            }
        }
        ignores
    }

    /// Adds a folder's own ignore files. As in git, a repository inherits none.
    pub fn enter(&self, folder: &Path, is_repository: bool, compiled: &Compiled, describe: Option<Describe>) -> Self {
        let mut ignores = if is_repository { Self::default() } else { self.clone() };
        let mut files = Vec::new();
        if is_repository {
            let repository = describe.map(|describe| describe(folder)).unwrap_or_default();
            files = repository.exclude_files(folder);
            ignores.key = repository.tracked_key;
            ignores.repository = Some((folder.to_owned(), repository));
        }
        // Git does not follow a link here.
        let own = folder.join(".gitignore");
        if own.symlink_metadata().is_ok_and(|found| found.is_file()) {
            files.push(own);
        }
        if !files.is_empty() {
            let texts: Vec<String> = files.iter().filter_map(|file| read(file)).collect();
            let ignores_case = ignores.repository.as_ref().is_some_and(|(_, repository)| repository.ignores_case);
            let patterns = compiled.get(folder, texts.join("\n"), ignores_case);
            ignores.key = key_of((ignores.key, patterns.key));
            ignores.patterns.push(patterns);
        }
        ignores
    }

    /// Whether a path is ignored, given that its folder was entered. As in git, no pattern applies to a tracked file.
    /// An ignored folder is entered for that file alone.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        if self.is_tracked(path) {
            return false;
        }
        let mut folders = path.ancestors().skip(1);
        self.matches(path, is_folder) || folders.any(|folder| self.is_tracked(folder) && self.matches(folder, true))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        let Some((top, repository)) = &self.repository else { return false };
        path.strip_prefix(top).is_ok_and(|inside| repository.tracks(inside))
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let above = self.patterns.iter().rev().filter(|patterns| !patterns.folder.starts_with(path));
        let mut verdicts = above.map(|patterns| patterns.matcher().matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?;
    Some(String::from_utf8_lossy(bom::strip_bytes(&fs::read(file).ok()?)).into_owned())
}
