//! Telling the model what a search passed over, so that it does not take an ignored file for a missing one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::DirEntry;

use crate::Workspace;

const MAX_NAMED: usize = 8;

/// The ignored files and folders that a walk met. Clones share them.
#[derive(Clone, Default)]
pub(super) struct LeftOut(Arc<Mutex<Vec<Ignored>>>);

struct Ignored {
    path: PathBuf,
    is_folder: bool,
}

impl LeftOut {
    pub fn add(&self, entry: &DirEntry) {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(Ignored { path: entry.path().to_owned(), is_folder });
    }

    /// A line that names the wanted files, and the folders too if `with_folders`. Empty if there are none.
    pub fn note(&self, workspace: &Workspace, with_folders: bool, is_wanted: impl Fn(&Path) -> bool) -> String {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let matters = |ignored: &&Ignored| if ignored.is_folder { with_folders } else { is_wanted(&ignored.path) };
        let mut ignored: Vec<&Ignored> = all.iter().filter(matters).collect();
        if ignored.is_empty() {
            return String::new();
        }
        ignored.sort_by_cached_key(|ignored| (ignored.path.components().count(), ignored.path.clone()));
        // Neither kind may crowd out the other.
        let mut names = Vec::new();
        for (is_folder, ending) in [(false, ""), (true, "/")] {
            let of_kind = ignored.iter().filter(|ignored| ignored.is_folder == is_folder).take(MAX_NAMED);
            names.extend(of_kind.map(|ignored| workspace.label(&ignored.path) + ending));
        }
        if ignored.len() > names.len() {
            names.push(format!("and {} more", ignored.len() - names.len()));
        }
        format!("\n[Left out, as git ignores them: {}. Name one by its path to look in it.]", names.join(", "))
    }
}
