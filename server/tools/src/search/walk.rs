//! The walk of search and completion. It leaves out what git ignores, by the same rules as a checkpoint.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use ignore::{DirEntry, WalkBuilder};
use tine_checkpoint::ignores::{Compiled, Ignores, is_repository};

use super::describe_repository;

/// Hidden files are in. Ignored ones and version control's own folders are out, and links are not followed.
/// Outside a repository, the ignore files from `project` down apply.
pub fn walk(root: &Path, project: &Path) -> WalkBuilder {
    walk_with(root, project, |_| true, |_| {})
}

/// [`walk`], less what is not `visible`. `on_ignored` hears of each visible entry that an ignore rule leaves out.
pub(super) fn walk_with(
    root: &Path,
    project: &Path,
    visible: impl Fn(&Path) -> bool + Send + Sync + 'static,
    on_ignored: impl Fn(&DirEntry) + Send + Sync + 'static,
) -> WalkBuilder {
    let folders = Folders::default();
    if root.is_dir() {
        folders.enter(root, &Ignores::above(root, project, &folders.compiled, Some(describe_repository)));
    }
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).filter_entry(move |entry| {
        let path = entry.path();
        if entry.file_name().to_str().is_some_and(tine_checkpoint::is_metadata) || !visible(path) {
            return false;
        }
        let Some(ignores) = folders.around(path) else { return true };
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        if ignores.is_ignored(path, is_folder) {
            on_ignored(entry);
            return false;
        }
        if is_folder {
            folders.enter(path, &ignores);
        }
        true
    });
    walk
}

/// The rules of each folder that the walk has entered.
#[derive(Default)]
struct Folders {
    compiled: Compiled,
    entered: RwLock<HashMap<PathBuf, Arc<Ignores>>>,
}

impl Folders {
    fn enter(&self, folder: &Path, outer: &Ignores) {
        let ignores = outer.enter(folder, is_repository(folder), &self.compiled, Some(describe_repository));
        self.entered.write().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned(), Arc::new(ignores));
    }

    fn around(&self, path: &Path) -> Option<Arc<Ignores>> {
        self.entered.read().unwrap_or_else(PoisonError::into_inner).get(path.parent()?).cloned()
    }
}
