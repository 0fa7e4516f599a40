//! The files that git tracks though a pattern ignores them, such as a committed `dist/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use dashmap::DashMap;
use tine_config::git::Repo;

use crate::git;

type Paths = Arc<BTreeSet<PathBuf>>;

/// With the folders that lead to them. Git is asked again only when its index or the top `.gitignore` has changed.
pub fn in_spite_of_patterns(top: &Path) -> Paths {
    static KNOWN: LazyLock<DashMap<PathBuf, ([Option<SystemTime>; 2], Paths)>> = LazyLock::new(DashMap::new);
    let Some(repo) = Repo::find(top).filter(|repo| repo.worktree == top) else { return Paths::default() };
    let times = [repo.git_dir.join("index"), top.join(".gitignore")].map(|file| file.metadata().ok()?.modified().ok());
    if let Some(known) = KNOWN.get(top).filter(|known| known.0 == times) {
        return known.1.clone();
    }
    // Checkpoints need no git, so without it the patterns alone decide.
    let files = git::list_files(top, &["--cached", "--ignored"]).inspect_err(|error| tracing::debug!("{error}"));
    let paths = files.iter().flatten().flat_map(|file| file.ancestors()).filter(|path| *path != Path::new(""));
    let paths = Arc::new(paths.map(|path| top.join(path)).collect());
    KNOWN.insert(top.to_owned(), (times, Arc::clone(&paths)));
    paths
}
