//! The standard part of LSP: initialization, workspace folders and document sync.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tine_commands::Caller;
use tine_commands::models::{Login, for_a_conversation};
use tine_engine::{background, checkpoints};
use tine_operations::sessions::Wanted;
use tine_protocol::{InitializationOptions, PROTOCOL_VERSION, SessionId};
use tine_session::{Client, Error, Result, Session, blocking, lock, real_folder};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use tower_lsp::lsp_types::*;
use tower_lsp::{LanguageServer, jsonrpc};

use super::buffers::{Buffers, path_of};
use super::{Window, code_actions, running, transport};

pub struct Server {
    pub client: Arc<Client>,
    /// Sends LSP messages to the editor.
    pub editor: tower_lsp::Client,
    pub buffers: Arc<Buffers>,
    /// Real paths.
    pub folders: Mutex<Vec<PathBuf>>,
    /// The client's own setting.
    pub code_actions: AtomicBool,
    pub has_quit: Arc<AtomicBool>,
    /// The client has asked for `tine/running`.
    reports_running: AtomicBool,
    /// The folders, for those reports. They end with this.
    reported: watch::Sender<Vec<PathBuf>>,
    /// Saves that are still being reported to the checkpoints.
    saves: TaskTracker,
}

/// An error as the client gets it. `protocol-docs/README.md` lists the codes.
pub fn refusal(error: Error) -> jsonrpc::Error {
    let (code, data) = match &error {
        Error::Usage(_) => (-32602, None),
        Error::Cancelled => (-32800, None),
        Error::Panic(_) => (-32603, None),
        Error::Ambiguous { candidates, .. } => (-32803, Some(json!({ "candidates": candidates }))),
        _ if error.needs_key() => (-32803, Some(json!({ "actions": [Login::for_key()] }))),
        _ => (-32803, None),
    };
    jsonrpc::Error { code: code.into(), message: for_a_conversation(&error.to_string()).into(), data }
}

impl Server {
    pub fn new(window: Window, editor: tower_lsp::Client) -> Self {
        let Window { client, buffers, has_quit } = window;
        buffers.connect(editor.clone());
        let saves = TaskTracker::new();
        // A tracker can be waited for only once it is closed. It still takes tasks.
        saves.close();
        Self {
            client,
            editor,
            buffers,
            folders: Mutex::default(),
            code_actions: AtomicBool::new(true),
            has_quit,
            reports_running: AtomicBool::new(false),
            reported: watch::Sender::default(),
            saves,
        }
    }

    /// The client, as the request that is being answered acts for it in `folder`.
    pub fn caller(&self, folder: PathBuf) -> Caller {
        Caller { client: self.client.clone(), feed: transport::feed(), folder }
    }

    /// The folder that a request's `workspace` means.
    pub fn folder(&self, workspace: Option<&str>) -> Result<PathBuf> {
        if let Some(text) = workspace {
            let from_uri = Url::parse(text).ok().and_then(|uri| path_of(&uri));
            return real_folder(&from_uri.unwrap_or_else(|| text.into()));
        }
        match &lock(&self.folders)[..] {
            [only] => Ok(only.clone()),
            [] => Err(Error::usage("No folder is open. Open one, or pass `workspace`.")),
            _ => Err(Error::usage("Several folders are open. Pass `workspace` to say which.")),
        }
    }

    /// The folder that the user is in while `session` is open.
    pub fn folder_for(&self, workspace: Option<&str>, session: Option<&Session>) -> Result<PathBuf> {
        match session {
            Some(session) if workspace.is_none() => Ok(self.folder(None).unwrap_or_else(|_| session.folder())),
            _ => self.folder(workspace),
        }
    }

    /// The session as it stands now. It also takes an id that the user chose, within the open folders.
    pub async fn session(&self, id: &SessionId) -> Result<Session> {
        self.saves.wait().await;
        let client = self.client.clone();
        let folders = lock(&self.folders).clone();
        let id = id.clone();
        blocking(move || {
            client.open(&id).or_else(|error| {
                let wanted = Wanted::Id(id.0);
                folders
                    .iter()
                    .find_map(|folder| tine_commands::sessions::find(&client, folder, &wanted).ok())
                    .ok_or(error)
            })
        })
        .await
    }

    pub async fn optional_session(&self, id: Option<&SessionId>) -> Result<Option<Session>> {
        match id {
            Some(id) => self.session(id).await.map(Some),
            None => Ok(None),
        }
    }

    /// The same with no wait if the session is open, for a request that must keep its place among the others.
    pub async fn session_at_once(&self, id: &SessionId) -> Result<Session> {
        match self.client.opened(id) {
            Some(session) => Ok(session),
            None => self.session(id).await,
        }
    }

    fn add_folder(&self, uri: &Url) {
        let Some(folder) = path_of(uri).filter(|folder| !lock(&self.folders).contains(folder)) else { return };
        lock(&self.folders).push(folder.clone());
        let client = self.client.clone();
        let editor = self.editor.clone();
        tokio::spawn(async move {
            let recovered = blocking(move || checkpoints::recover(&client, &folder)).await;
            if let Some(message) = recovered.unwrap_or_else(|error| Some(error.to_string())) {
                editor.show_message(MessageType::WARNING, message).await;
            }
        });
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        let options = params.initialization_options.and_then(|options| serde_json::from_value(options).ok());
        let InitializationOptions { protocol_version, code_actions, running, .. } = options.unwrap_or_default();
        if let Some(theirs) = protocol_version.filter(|&theirs| theirs != PROTOCOL_VERSION) {
            let older = if theirs < PROTOCOL_VERSION { "plugin" } else { "tine binary" };
            return Err(refusal(Error::failed(format!(
                "The plugin speaks protocol {theirs}, and tine {} speaks {PROTOCOL_VERSION}. Update the {older}.",
                env!("CARGO_PKG_VERSION")
            ))));
        }
        self.code_actions.store(code_actions.unwrap_or(true), Ordering::Relaxed);
        self.reports_running.store(running == Some(true), Ordering::Relaxed);
        self.buffers.set_client(params.capabilities, protocol_version.is_some());
        match params.workspace_folders.filter(|folders| !folders.is_empty()) {
            Some(folders) => folders.iter().for_each(|folder| self.add_folder(&folder.uri)),
            None => params.root_uri.iter().for_each(|uri| self.add_folder(uri)),
        }
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..TextDocumentSyncOptions::default()
        };
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        let capabilities = ServerCapabilities {
            text_document_sync: Some(sync.into()),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            hover_provider: Some(true.into()),
            code_action_provider: Some(true.into()),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: code_actions::COMMANDS.map(Into::into).into(),
                ..ExecuteCommandOptions::default()
            }),
            experimental: Some(json!({ "tine": { "protocolVersion": PROTOCOL_VERSION } })),
            ..ServerCapabilities::default()
        };
        let server_info = ServerInfo { name: "tine".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities, server_info: Some(server_info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        if self.reports_running.load(Ordering::Relaxed) {
            self.reported.send_replace(lock(&self.folders).clone());
            tokio::spawn(running::report(self.client.host.clone(), self.editor.clone(), self.reported.subscribe()));
        }
    }

    async fn shutdown(&self) -> jsonrpc::Result<()> {
        // A worker's editor may be reloading.
        if !background::is_allowed(&self.client.host) {
            self.client.host.closing.cancel();
        }
        Ok(())
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let removed: Vec<_> = params.event.removed.iter().filter_map(|folder| path_of(&folder.uri)).collect();
        lock(&self.folders).retain(|folder| !removed.contains(folder));
        params.event.added.iter().for_each(|folder| self.add_folder(&folder.uri));
        self.reported.send_replace(lock(&self.folders).clone());
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(on) = params.settings["tine"]["codeActions"].as_bool() {
            self.code_actions.store(on, Ordering::Relaxed);
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.client.diagnostics.note_opened(path);
        }
        self.buffers.open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.buffers.change(params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some(path) = self.buffers.saved(&params.text_document.uri) {
            let host = self.client.host.clone();
            self.saves.spawn_blocking(move || checkpoints::on_saved(&host, &path));
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.buffers.close(&params.text_document.uri);
    }

    async fn hover(&self, params: HoverParams) -> jsonrpc::Result<Option<Hover>> {
        Ok(super::hover::hover(self, params).await)
    }

    async fn code_action(&self, params: CodeActionParams) -> jsonrpc::Result<Option<CodeActionResponse>> {
        code_actions::offer(self, params).await.map(Some).map_err(refusal)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> jsonrpc::Result<Option<Value>> {
        code_actions::execute(self, params).await.map_err(refusal)
    }
}
