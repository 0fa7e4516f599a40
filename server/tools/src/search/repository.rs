//! Asking git what it tracks, and how it is set to ignore files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use tine_checkpoint::ignores::Repository;
use tine_config::git::Repo;
use tine_platform::{Stamp, Stat};

use crate::git;

/// Of git's index and of its settings.
type Stamps = [Option<Stamp>; 2];
type Known = HashMap<PathBuf, (Stamps, Arc<Repository>)>;

/// Takes the top of a repository. Git is asked again only when its index or its settings have changed.
pub fn describe_repository(top: &Path) -> Arc<Repository> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(repo) = Repo::find(top).filter(|repo| repo.worktree == top) else { return Arc::default() };
    let stamps = [repo.git_dir.join("index"), repo.common_dir.join("config")]
        .map(|file| Stat::at(&file).ok().map(|stat| stat.stamp));
    if let Some((_, repository)) = known().get(top).filter(|(old, _)| *old == stamps) {
        return repository.clone();
    }
    let repository = Arc::new(ask_git(repo));
    known().insert(top.to_owned(), (stamps, repository.clone()));
    repository
}

/// Without git, the ignore files alone decide.
fn ask_git(repo: Repo) -> Repository {
    let top = &repo.worktree;
    let files = git::list_files(top, &["--cached"]).inspect_err(|error| tracing::debug!("{error}"));
    let mut repository = Repository::tracking(files.unwrap_or_default());
    // This fails when neither is set.
    let settings = git::run(top, &[&"config", &"--path", &"--get-regexp", &r"^core\.(excludesfile|ignorecase)$"]);
    for line in String::from_utf8_lossy(&settings.unwrap_or_default()).lines() {
        match line.split_once(' ') {
            Some(("core.excludesfile", file)) => repository.excludes_file = Some(top.join(file)),
            Some((_, value)) => repository.ignores_case = matches!(&*value.to_lowercase(), "true" | "yes" | "on" | "1"),
            None => {}
        }
    }
    repository.common_dir = Some(repo.common_dir);
    repository
}
