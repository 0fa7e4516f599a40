//! What the tools of one session work in and remember.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::BoxFuture;
use serde_json::{Map, Value};
use tine_protocol::FileDiff;
use tokio_util::sync::CancellationToken;

use crate::language::Servers;
use crate::shell::Leftovers;
use crate::{Decision, Environment, Policy, Seen, paths};

/// Why [`Editor::apply`] changed nothing, when the buffer no longer held the text that the change was made for.
pub const TYPING: &str = "The user was typing in this file, so nothing was changed. Read it and try again.";

/// The user's editor. Every path is a real path, with no symlink in it.
pub trait Editor: Send + Sync {
    /// The text of an open file.
    fn buffer(&self, path: &Path) -> Option<String>;
    /// The open files with typing that is not on disk.
    fn unsaved(&self) -> Vec<PathBuf>;
    /// Changes a buffer that holds `before`, as one undo step, then asks the editor to save it.
    fn apply(&self, path: &Path, before: String, after: String) -> BoxFuture<'_, Result<(), String>>;
    /// The language servers that it has, if it lets Tine ask them.
    fn language_servers(self: Arc<Self>) -> Option<Arc<dyn Servers>> {
        None
    }
    /// The last output in its terminal.
    fn terminal(&self) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(async { Err("The editor has no terminal.".to_owned()) })
    }
    /// A call is about to be made, on `file` if it names one. An editor that does not report typing is asked now.
    fn refresh(&self, _file: Option<PathBuf>) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Clones share the shell's directory and what has been read. The public fields may be changed at any time.
#[derive(Clone)]
pub struct Workspace {
    /// The project's real path. Relative file paths start here.
    pub folder: PathBuf,
    /// A private folder for long output, made when first needed. Read may always open what is in it.
    pub spill: PathBuf,
    pub environment: Arc<Environment>,
    pub editor: Option<Arc<dyn Editor>>,
    /// Also decides whether commands run in the sandbox, so check and run a call with the same one.
    pub policy: Arc<Policy>,
    /// A command that reaches the default timeout becomes a job, which the caller must keep. Otherwise it is stopped.
    pub keeps_slow_commands: bool,
    /// Cancel it to make a job of the command that is running, which the caller must keep.
    pub to_background: CancellationToken,
    pub(crate) leftovers: Leftovers,
    /// The edit that the user allowed for one call. It is not made if it would by now change other lines.
    pub allowed_edit: Option<Arc<FileDiff>>,
    /// What the user changed in that edit.
    pub amendment: Option<Arc<crate::Amendment>>,
    /// The user saw the call and agreed to it, or typed it. See [`Self::approved`].
    pub(crate) is_approved: bool,
    memory: Arc<Mutex<Memory>>,
}

#[derive(Default)]
struct Memory {
    cwd: Option<PathBuf>,
    seen: HashMap<PathBuf, String>,
}

impl Workspace {
    pub fn new(folder: PathBuf, spill: PathBuf, policy: Policy) -> Self {
        Self {
            folder: paths::real(&folder),
            spill: paths::real(&spill),
            environment: Arc::default(),
            editor: None,
            policy: Arc::new(policy),
            keeps_slow_commands: false,
            to_background: CancellationToken::new(),
            leftovers: Leftovers::default(),
            allowed_edit: None,
            amendment: None,
            is_approved: false,
            memory: Arc::default(),
        }
    }

    /// For a subagent: the same place, with a shell directory and a memory of files of its own.
    pub fn child(&self) -> Self {
        Self { memory: Arc::default(), ..self.clone() }
    }

    /// For one call that the user approved or typed. Only there can their aliases and functions stand in for programs.
    pub fn approved(self) -> Self {
        Self { is_approved: true, ..self }
    }

    /// For what commands have left running since this was last called: tasks that end when that does.
    pub fn take_leftovers(&self) -> Vec<tokio::task::JoinHandle<()>> {
        self.leftovers.take()
    }

    /// Whether a call to any tool may run.
    pub fn check(&self, name: &str, input: &Map<String, Value>) -> Decision {
        self.policy.check(name, input, self)
    }

    /// Where the next command starts.
    pub fn cwd(&self) -> PathBuf {
        let cwd = self.memory().cwd.clone();
        cwd.filter(|cwd| cwd.is_dir() && self.policy.is_inside(cwd)).unwrap_or_else(|| self.folder.clone())
    }

    pub(crate) fn set_cwd(&self, cwd: PathBuf) {
        self.memory().cwd = Some(cwd);
    }

    pub fn remember(&self, seen: Seen) {
        self.memory().seen.insert(seen.path, seen.stamp);
    }

    pub fn forget(&self, path: &Path) {
        self.memory().seen.remove(path);
    }

    /// Forgets every other read.
    pub fn remember_only(&self, all: impl Iterator<Item = Seen>) {
        self.memory().seen = all.map(|seen| (seen.path, seen.stamp)).collect();
    }

    pub(crate) fn stamp(&self, path: &Path) -> Option<String> {
        self.memory().seen.get(path).cloned()
    }

    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        paths::real(&paths::absolute(path, &self.folder))
    }

    pub(crate) fn label(&self, path: &Path) -> String {
        paths::label(path, &self.folder)
    }

    pub(crate) fn unsaved(&self) -> Vec<PathBuf> {
        self.editor.as_ref().map(|editor| editor.unsaved()).unwrap_or_default()
    }

    /// A clean buffer may lag behind the disk, so only one with unsaved typing stands in for its file.
    pub(crate) fn unsaved_text(&self, path: &Path) -> Option<String> {
        self.editor.as_ref().filter(|editor| editor.unsaved().iter().any(|open| open == path))?.buffer(path)
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
