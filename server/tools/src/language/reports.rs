//! The errors and warnings that were last reported for each file.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lsp_types::DiagnosticSeverity;
use tine_protocol::Diagnostic;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::lock;

pub type Problems = BTreeMap<PathBuf, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Reports {
    files: Mutex<HashMap<PathBuf, (Instant, Vec<Diagnostic>)>>,
    /// When the editor last opened each file.
    opened: Mutex<HashMap<PathBuf, Instant>>,
    pub(super) news: Notify,
}

impl Reports {
    pub fn set(&self, path: PathBuf, problems: Vec<Diagnostic>) {
        lock(&self.files).insert(path, (Instant::now(), problems));
        self.news.notify_waiters();
    }

    pub fn clear(&self) {
        lock(&self.files).clear();
    }

    pub fn of(&self, path: &Path) -> Vec<Diagnostic> {
        lock(&self.files).get(path).map(|(_, problems)| problems.clone()).unwrap_or_default()
    }

    pub fn note_opened(&self, path: PathBuf) {
        lock(&self.opened).insert(path, Instant::now());
    }

    pub fn was_opened_since(&self, path: &Path, since: Instant) -> bool {
        lock(&self.opened).get(path).is_some_and(|at| *at > since)
    }

    pub(super) fn all(&self) -> Problems {
        let files = lock(&self.files);
        let faulty = files.iter().filter(|(_, (_, problems))| !problems.is_empty());
        faulty.map(|(path, (_, problems))| (path.clone(), problems.clone())).collect()
    }

    /// When a file was last reported on, even as clean.
    pub(super) fn time_of(&self, path: &Path) -> Option<Instant> {
        lock(&self.files).get(path).map(|(at, _)| *at)
    }

    /// Whether any file with the same extension was ever reported on.
    pub(super) fn covers_kind_of(&self, path: &Path) -> bool {
        lock(&self.files).keys().any(|known| known.extension() == path.extension())
    }
}

/// The errors and warnings among a server's diagnostics.
pub(super) fn problems(found: &[lsp_types::Diagnostic]) -> Vec<Diagnostic> {
    let matters = |found: &&lsp_types::Diagnostic| {
        matches!(found.severity, None | Some(DiagnosticSeverity::ERROR | DiagnosticSeverity::WARNING))
    };
    let problem = |found: &lsp_types::Diagnostic| Diagnostic {
        line: found.range.start.line.saturating_add(1),
        message: found.message.clone(),
        ..Diagnostic::default()
    };
    found.iter().filter(matters).map(problem).collect()
}
