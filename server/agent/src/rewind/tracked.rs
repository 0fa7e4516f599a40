//! The files that git tracks though a pattern ignores them, such as a committed `dist/`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use dashmap::DashMap;
use tine_checkpoint::Tracked;
use tine_config::git::Repo;
use tine_tools::git;

/// When git's index and the top `.gitignore` last changed.
type Times = [Option<SystemTime>; 2];

/// Git is asked again only when the [`Times`] differ.
pub fn in_spite_of_patterns(top: &Path) -> Tracked {
    static KNOWN: LazyLock<DashMap<PathBuf, (Times, Tracked)>> = LazyLock::new(DashMap::new);
    let Some(repo) = Repo::find(top).filter(|repo| repo.worktree == top) else { return Tracked::default() };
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
