//! The files that Grep passes over because they usually hold secrets.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::Workspace;

const MAX_NAMED: usize = 5;

pub(super) struct Secrets<'a> {
    workspace: &'a Workspace,
    /// A search of such a file or folder itself runs only with the user's approval.
    is_approved: bool,
    withheld: Mutex<BTreeSet<String>>,
}

impl<'a> Secrets<'a> {
    pub fn under(root: &Path, workspace: &'a Workspace) -> Self {
        Self { workspace, is_approved: workspace.policy.keeps_secret(root), withheld: Mutex::default() }
    }

    /// Whether the file is not to be searched. It is then named in the note.
    pub fn withhold(&self, file: &Path) -> bool {
        let is_withheld = !self.is_approved && self.workspace.policy.keeps_secret(file);
        if is_withheld {
            self.withheld.lock().unwrap_or_else(PoisonError::into_inner).insert(self.workspace.label(file));
        }
        is_withheld
    }

    pub fn note(&self) -> String {
        let withheld = self.withheld.lock().unwrap_or_else(PoisonError::into_inner);
        if withheld.is_empty() {
            return String::new();
        }
        let mut names = withheld.iter().take(MAX_NAMED).cloned().collect::<Vec<_>>().join(", ");
        if withheld.len() > MAX_NAMED {
            names.push_str(&format!(" and {} more", withheld.len() - MAX_NAMED));
        }
        format!("\n[Not searched, since they may hold secrets: {names}. Naming one as the path asks the user.]")
    }
}
