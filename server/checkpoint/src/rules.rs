//! Which paths a checkpoint covers: git's ignore rules, and Tine's settings on top of them.

use std::path::Path;
use std::sync::Arc;

pub use crate::ignores::{Compiled, is_repository};
use crate::ignores::{Ignores, Patterns, key_of};
use crate::policy::is_metadata;
use crate::{Policy, Reason};

/// The rules in force in one folder.
#[derive(Clone)]
pub struct Rules<'a> {
    pub key: u64,
    policy: &'a Policy,
    compiled: &'a Compiled,
    /// Tine's own data, in case it lies inside the root.
    data: &'a Path,
    excluded: Arc<Patterns>,
    ignores: Ignores,
}

impl<'a> Rules<'a> {
    /// The settings alone, with no ignore file.
    pub fn new(root: &Path, data: &'a Path, policy: &'a Policy, compiled: &'a Compiled) -> Self {
        let excluded = compiled.get(root, policy.exclude.join("\n"), false);
        let key = key_of((excluded.key, policy.hidden.as_ref().map(|hidden| &hidden.key), policy.limits.file_bytes));
        Self { key, policy, compiled, data, excluded, ignores: Ignores::default() }
    }

    /// Adds the ignore files above `root` in its repository.
    pub fn above(self, root: &Path) -> Self {
        self.with(Ignores::above(root, root, self.compiled, self.policy.describe))
    }

    /// Adds a folder's own ignore files.
    pub fn enter(&self, folder: &Path, is_repository: bool) -> Self {
        self.with(self.ignores.enter(folder, is_repository, self.compiled, self.policy.describe))
    }

    fn with(&self, ignores: Ignores) -> Self {
        Self { key: key_of((self.key, ignores.key)), ignores, excluded: self.excluded.clone(), ..*self }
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
        (!always && self.ignores.is_ignored(path, is_folder)).then_some(Reason::Ignored)
    }
}
