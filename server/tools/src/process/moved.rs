//! The variables of a command that runs in a copy of the project.
//!
//! An activated virtual environment or a `PYTHONPATH` names the original, whose code the command would then run.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::Environment;

#[derive(Clone, Debug)]
pub struct Moved {
    /// The folders that `to` is a copy of.
    pub from: Vec<PathBuf>,
    pub to: PathBuf,
    /// Added to `PYTHONPATH`.
    pub python_path: Vec<PathBuf>,
}

impl Moved {
    pub(super) fn apply(&self, environment: &Environment, command: &mut Command) {
        let mut names: Vec<_> = environment.names().collect();
        names.push("PYTHONPATH".to_owned());
        for name in names {
            let value = environment.variable(&name).filter(|value| !value.is_empty());
            let before: Vec<_> = value.iter().flat_map(split_paths).collect();
            let mut after: Vec<_> = before.iter().map(|path| self.in_copy(path).unwrap_or(path.clone())).collect();
            if name == "PYTHONPATH" {
                after.extend_from_slice(&self.python_path);
            }
            if after != before
                && let Ok(value) = join_paths(after)
            {
                command.env(name, value);
            }
        }
    }

    fn in_copy(&self, path: &Path) -> Option<PathBuf> {
        let inside = self.from.iter().find_map(|from| path.strip_prefix(from).ok())?;
        Some(self.to.join(inside).components().collect::<PathBuf>()).filter(|copy| copy.exists())
    }
}
