//! Where a worktree is, and what has been done in it.

use std::path::{Path, PathBuf};

use tine_checkpoint::{Change, Version};
use tine_config::Config;
use tine_session::{Host, Result, Session};
use tine_store::record::Facts;
use tine_store::record::files::Worktree;
use tine_tools::Environment;
use tine_tools::process::Moved;

use super::python::is_environment;
use crate::checkpoints::edited_files;
use crate::checkpoints::settings::{policy, store};

/// Running tests makes these, whether or not the project ignores them.
const CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// `None` too for a session that has been moved out of its worktree.
pub fn of(facts: &Facts) -> Option<&Worktree> {
    facts.worktree.as_ref().filter(|worktree| facts.place.folder.starts_with(&worktree.top))
}

/// The top of the worktree, and the session's folder if that is another. Each has a baseline in the checkpoints.
pub fn roots<'a>(worktree: &'a Worktree, folder: &'a Path) -> Vec<&'a Path> {
    if worktree.top == folder { vec![folder] } else { vec![&worktree.top, folder] }
}

/// Whether the session's worktree has been removed in a way that lets it be brought back.
pub fn is_discarded(host: &Host, facts: &Facts) -> bool {
    let folder = &facts.place.folder;
    of(facts).is_some() && store(host, folder).is_shelved(folder)
}

/// All that has changed in the session's folder since its worktree was made. A discarded one still has its changes.
pub fn changes(session: &Session) -> Result<Vec<Change>> {
    let facts = &session.state().facts;
    changes_in(session.host(), facts, &facts.place.folder, &session.family().to_string(), &edited_files(session))
}

/// The same for one of its [`roots`]. `edited` are full paths to cover even if ignored.
pub fn changes_in(host: &Host, facts: &Facts, root: &Path, keeper: &str, edited: &[PathBuf]) -> Result<Vec<Change>> {
    let Some(worktree) = of(facts) else { return Ok(Vec::new()) };
    let folder = &facts.place.folder;
    let store = store(host, folder);
    if store.is_shelved(folder) {
        return Ok(store.shelved(root)?);
    }
    let mut changes = store.since_baseline(root, keeper, edited, &policy(&host.config(folder)?))?;
    changes.retain(|change| edited.contains(&change.full_path()) || !is_by_product(change, worktree));
    Ok(changes)
}

fn is_by_product(change: &Change, worktree: &Worktree) -> bool {
    let is_in = |name: &str| change.path.iter().any(|part| part == name);
    let is_cache = change.after != Version::Absent && CACHES.into_iter().any(is_in);
    // With no git, there is seldom a `.gitignore` to say that installed packages are not work.
    let is_installed =
        || is_in("node_modules") || change.path.ancestors().any(|path| is_environment(&change.root.join(path)));
    is_cache || (!worktree.has_git() && is_installed())
}

/// The environment of commands in the folder of `config`, which lies in `worktree` if there is one.
pub(crate) fn environment(config: &Config, worktree: Option<&Worktree>) -> Environment {
    Environment::of(config).moved(worktree.map(|worktree| Moved {
        from: worktree.sources.clone(),
        to: worktree.top.clone(),
        python_path: worktree.python_path.clone(),
    }))
}
