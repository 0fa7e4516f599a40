//! Asking language servers about the code: the editor's, or those that Tine starts itself.
//!
//! [`Languages`] finds the servers of a file. [`Call`] is the `LSP` tool, and [`check`] waits for diagnostics.

mod call;
pub mod check;
mod connection;
mod edits;
pub mod frames;
mod listing;
mod operations;
mod own;
mod reports;
pub mod search;
mod source;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
pub use call::{Call, OPERATIONS};
pub use operations::Answer;
pub use own::OwnServers;
pub use reports::{Problems, Reports};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use source::{Source, may_show};
use tine_protocol::{LanguageServer, OpenFile};

use crate::Workspace;

pub const TOOL: &str = "LSP";

/// Each method that Tine uses, and the capability by which a server offers it.
pub const METHODS: [(&str, &str); 11] = [
    ("textDocument/definition", "definitionProvider"),
    ("textDocument/references", "referencesProvider"),
    ("textDocument/hover", "hoverProvider"),
    (SYMBOLS, "documentSymbolProvider"),
    ("workspace/symbol", "workspaceSymbolProvider"),
    ("textDocument/implementation", "implementationProvider"),
    ("textDocument/prepareCallHierarchy", "callHierarchyProvider"),
    ("textDocument/rename", "renameProvider"),
    ("textDocument/codeAction", "codeActionProvider"),
    ("textDocument/formatting", "documentFormattingProvider"),
    (DIAGNOSTICS, "diagnosticProvider"),
];
const SYMBOLS: &str = "textDocument/documentSymbol";
const DIAGNOSTICS: &str = "textDocument/diagnostic";

/// Some language servers. Every path is a real path, every wait is bounded, and errors are worded for the model.
#[async_trait]
pub trait Servers: Send + Sync {
    /// Gives the servers of these files their present text. The result has one entry for each, in order.
    async fn open(&self, workspace: &Workspace, paths: &[PathBuf], reopen: bool) -> Result<Vec<OpenFile>, String>;
    /// Sends an LSP request about the open file at `uri`.
    async fn request(&self, server: &LanguageServer, uri: &str, method: &str, params: Value) -> Result<Value, String>;
    /// The version that the servers have of an open file.
    fn version(&self, server: &LanguageServer, path: &Path) -> Option<i32>;
}

/// The servers that one session can use.
#[derive(Clone)]
pub struct Languages {
    pub workspace: Workspace,
    pub editor: Option<Arc<dyn Servers>>,
    pub editor_reports: Arc<Reports>,
    pub own: Arc<OwnServers>,
}

/// A file that its servers have open.
struct Opened {
    path: PathBuf,
    file: OpenFile,
    through: Arc<dyn Servers>,
}

impl Languages {
    pub fn has_servers(&self) -> bool {
        self.editor.is_some() || !self.own.is_empty()
    }

    /// The editor's servers take the files that they handle, and Tine's own take the rest. A file that has no server
    /// is left out.
    async fn open(&self, paths: &[PathBuf], reopen: bool) -> Result<Vec<Opened>, String> {
        let mut opened = Vec::new();
        if let Some(editor) = &self.editor
            && !paths.is_empty()
        {
            opened = self.open_in(editor.clone(), paths, reopen).await?;
            opened.retain(|opened| opened.is_handled() || !self.own.handles(&opened.path));
        }
        let is_left = |path: &&PathBuf| opened.iter().all(|opened| opened.path != **path);
        let rest: Vec<_> = paths.iter().filter(is_left).cloned().collect();
        opened.extend(self.open_in(self.own.clone(), &rest, reopen).await?);
        Ok(opened)
    }

    async fn open_in(&self, servers: Arc<dyn Servers>, paths: &[PathBuf], reopen: bool) -> Result<Vec<Opened>, String> {
        let files = paths.iter().zip(servers.open(&self.workspace, paths, reopen).await?);
        let served = files.filter(|(_, file)| !file.servers.is_empty());
        Ok(served.map(|(path, file)| Opened { path: path.clone(), file, through: servers.clone() }).collect())
    }

    /// What the editor and Tine's own servers last reported.
    pub fn reported(&self) -> Problems {
        let mut all = self.editor_reports.all();
        for (path, problems) in self.own.reports.all() {
            all.entry(path).or_default().extend(problems);
        }
        all
    }
}

impl Opened {
    fn is_handled(&self) -> bool {
        self.file.servers.iter().any(|server| server.unsure != Some(true))
    }

    fn servers_with(&self, method: &str) -> Vec<&LanguageServer> {
        self.file.servers.iter().filter(|server| server.methods.iter().any(|known| known == method)).collect()
    }

    /// `more`, with this file as its `textDocument`.
    fn params(&self, mut more: Value) -> Value {
        more["textDocument"] = json!({ "uri": self.file.uri });
        more
    }

    async fn ask(&self, server: &LanguageServer, method: &str, params: Value) -> Result<Value, String> {
        self.through.request(server, &self.file.uri, method, params).await
    }
}

/// A server's answer as a type.
fn parse<T: DeserializeOwned>(server: &LanguageServer, answer: Value) -> Result<T, String> {
    serde_json::from_value(answer)
        .map_err(|_| format!("The answer of the language server {} is not valid LSP.", server.name))
}

/// The real path of a `file:` URI. The file need not exist.
fn path_of(uri: &lsp_types::Url) -> Option<PathBuf> {
    if uri.scheme() == "file" { Some(crate::paths::real(&uri.to_file_path().ok()?)) } else { None }
}

/// The URI of an absolute path.
pub fn uri_of(path: &Path) -> String {
    lsp_types::Url::from_file_path(path).map(String::from).unwrap_or_default()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
