//! The language servers that Tine starts itself, each when a file first needs it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Value, json};
use tine_config::LspServer;
use tine_protocol::{LanguageServer, OpenFile};

use super::connection::Connection;
use super::{DIAGNOSTICS, METHODS, Reports, Servers, Source, lock, path_of, uri_of};
use crate::{Environment, Workspace};

/// A server that has stopped this often is not started again until its settings change.
const MAX_STARTS: u32 = 3;
/// Past so many open files, a server closes those that are not needed now.
const MAX_OPEN: usize = 300;
/// In `workspace/didChangeWatchedFiles`.
const DELETED: u8 = 3;

/// The sessions of one folder share them.
#[derive(Default)]
pub struct OwnServers {
    slots: Mutex<Vec<Slot>>,
    pub(super) reports: Arc<Reports>,
}

struct Slot {
    name: String,
    definition: LspServer,
    connection: Option<Arc<Connection>>,
    starts: u32,
}

impl OwnServers {
    /// Stops the servers that are not among `wanted` as they are. It starts none.
    pub fn configure(&self, wanted: &[(String, LspServer)]) {
        let mut slots = lock(&self.slots);
        let mut old = std::mem::take(&mut *slots);
        for (name, definition) in wanted {
            slots.push(match old.iter().position(|slot| slot.name == *name && slot.definition == *definition) {
                Some(index) => old.remove(index),
                None => Slot { name: name.clone(), definition: definition.clone(), connection: None, starts: 0 },
            });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.slots).is_empty()
    }

    pub(super) fn handles(&self, path: &Path) -> bool {
        self.server_for(path).is_some()
    }

    /// The name of the first server that handles a file, and the file's language.
    fn server_for(&self, path: &Path) -> Option<(String, String)> {
        lock(&self.slots).iter().find_map(|slot| Some((slot.name.clone(), slot.definition.language(path)?.to_owned())))
    }

    fn running(&self, name: &str) -> Option<Arc<Connection>> {
        lock(&self.slots).iter().find(|slot| slot.name == name)?.connection.clone()
    }

    fn connect(&self, name: &str, folder: &Path, environment: &Environment) -> Result<Arc<Connection>, String> {
        let mut slots = lock(&self.slots);
        let slot = slots.iter_mut().find(|slot| slot.name == name).ok_or_else(|| removed(name))?;
        match &slot.connection {
            Some(connection) if !connection.closed.is_cancelled() => return Ok(connection.clone()),
            Some(connection) if slot.starts >= MAX_STARTS => return Err(connection.stopped()),
            _ => {}
        }
        let started = Connection::start(name, &slot.definition, folder, environment, self.reports.clone());
        let connection = started.map_err(|error| {
            let command = &slot.definition.command;
            format!("Cannot start the language server {name} ({command}): {error}. The user can install it. Use Grep for now.")
        })?;
        slot.starts += 1;
        Ok(slot.connection.insert(connection).clone())
    }
}

fn removed(name: &str) -> String {
    format!("The language server {name} was removed from the settings.")
}

#[async_trait]
impl Servers for OwnServers {
    async fn open(&self, workspace: &Workspace, paths: &[PathBuf], reopen: bool) -> Result<Vec<OpenFile>, String> {
        let mut files = Vec::new();
        let mut in_step = Vec::new();
        for path in paths {
            let mut file = OpenFile { uri: uri_of(path), hidden: true, ..OpenFile::default() };
            if let Some((name, language)) = self.server_for(path) {
                let environment = workspace.environment.with_startup_files().await;
                let connection = self.connect(&name, &workspace.folder, &environment)?;
                let capabilities = connection.ready().await?;
                if !in_step.contains(&name) {
                    catch_up(&connection, workspace, paths);
                    in_step.push(name.clone());
                }
                match Source::read(workspace, path) {
                    Ok(source) => {
                        file.fresh = open(&connection, path, &language, source.text, reopen);
                        connection.warm_up().await;
                        file.servers.push(describe(name, capabilities, &connection));
                    }
                    Err(_) => forget(&connection, path),
                }
            }
            files.push(file);
        }
        Ok(files)
    }

    async fn request(
        &self,
        server: &LanguageServer,
        uri: &str,
        method: &str,
        mut params: Value,
    ) -> Result<Value, String> {
        let connection = self.running(&server.id).ok_or_else(|| removed(&server.name))?;
        if method == "textDocument/codeAction" && params["context"]["diagnostics"] == json!([]) {
            let line = params["range"]["start"]["line"].as_u64().unwrap_or_default() as u32;
            let path = uri.parse().ok().as_ref().and_then(path_of).unwrap_or_default();
            let mut found = lock(&connection.published).get(&path).cloned().unwrap_or_default();
            found.retain(|found| (found.range.start.line..=found.range.end.line).contains(&line));
            params["context"]["diagnostics"] = json!(found);
        }
        connection.request(method, params).await
    }

    fn version(&self, server: &LanguageServer, path: &Path) -> Option<i32> {
        let connection = self.running(&server.id)?;
        lock(&connection.documents).get(path).map(|(version, _)| *version)
    }
}

fn describe(name: String, capabilities: &Value, connection: &Connection) -> LanguageServer {
    let offered = METHODS.iter().filter(|(method, key)| {
        let is_registered = *method == DIAGNOSTICS && connection.gives_diagnostics.load(Ordering::Relaxed);
        is_registered || !matches!(capabilities[*key], Value::Null | Value::Bool(false))
    });
    LanguageServer {
        id: name.clone(),
        name,
        encoding: capabilities["positionEncoding"].as_str().unwrap_or("utf-16").to_owned(),
        methods: offered.map(|(method, _)| (*method).to_owned()).collect(),
        unsure: None,
    }
}

/// Sends the present text of each open file that has changed. A server does not look at the disk for those.
fn catch_up(connection: &Connection, workspace: &Workspace, needed: &[PathBuf]) {
    let open: Vec<_> = lock(&connection.documents).keys().cloned().collect();
    for path in &open {
        if open.len() > MAX_OPEN && !needed.contains(path) {
            close(connection, path);
            continue;
        }
        let Ok(Source { text, .. }) = Source::read(workspace, path) else {
            forget(connection, path);
            continue;
        };
        let mut documents = lock(&connection.documents);
        let Some((version, known)) = documents.get_mut(path).filter(|(_, known)| *known != text) else { continue };
        *version += 1;
        let document = json!({ "uri": uri_of(path), "version": version });
        connection.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        connection.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri_of(path) } }));
        *known = text;
    }
}

/// Returns whether the file was not open before.
fn open(connection: &Connection, path: &Path, language: &str, text: String, reopen: bool) -> bool {
    let known = lock(&connection.documents).get(path).map(|(version, _)| *version);
    if known.is_none() || reopen {
        close(connection, path);
        let version = known.unwrap_or(1);
        let document = json!({ "uri": uri_of(path), "languageId": language, "version": version, "text": text });
        lock(&connection.documents).insert(path.to_owned(), (version, text));
        connection.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }
    known.is_none()
}

fn close(connection: &Connection, path: &Path) {
    if lock(&connection.documents).remove(path).is_some() {
        connection.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri_of(path) } }));
    }
}

/// For a file that is gone, or is no longer text.
fn forget(connection: &Connection, path: &Path) {
    close(connection, path);
    if !path.exists() {
        let changes = json!([{ "uri": uri_of(path), "type": DELETED }]);
        connection.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    }
}
