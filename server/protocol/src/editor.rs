//! What passes between the server and an editor about its buffers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::SessionId;

/// `initializationOptions` of LSP's `initialize`. The result has the server's own at
/// `capabilities.experimental.tine.protocolVersion`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializationOptions {
    /// Sent by a Tine plugin, which draws outcomes and answers `tine/save`. Another version than the server's is
    /// refused.
    pub protocol_version: Option<u32>,
    /// `false` turns the code actions off. It can change later, as `tine.codeActions` in
    /// `workspace/didChangeConfiguration`.
    pub code_actions: Option<bool>,
    /// A name for this window that stays the same when it reloads. With it, work goes on for 60 s after the client has
    /// gone, and a client that gives the same name takes it up again. `initialize` must be the first message.
    pub reconnect: Option<String>,
    /// `true` asks for `tine/running`.
    pub running: Option<bool>,
}

/// Write this buffer to disk now, with no formatting or other save actions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveParams {
    pub uri: String,
}

/// The errors and warnings that the editor now has for a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiagnosticsParams {
    pub uri: String,
    pub diagnostics: Vec<Diagnostic>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    /// From 1.
    pub line: u32,
    /// Its last line, if it has several.
    pub end_line: Option<u32>,
    pub message: String,
    /// A forwarded `textDocument/diagnostic` gives it too, and that answer replaces it.
    pub pulled: Option<bool>,
}

/// The one argument of the commands `tine.askInBranch`, `tine.fixInBranch`, `tine.addToConversation` and
/// `tine.showConversation`. A code action comes with the selection; a plugin adds `sessionId` and `question`, sends
/// `workspace/executeCommand`, and gets an `Outcome`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SelectionArguments {
    pub uri: String,
    /// From 1.
    pub start_line: u32,
    pub end_line: u32,
    pub diagnostics: Option<Vec<Diagnostic>>,
    /// The session that is open.
    pub session_id: Option<SessionId>,
    pub question: Option<String>,
}
