//! How the server reaches the other language servers of an editor, and what else only the editor knows.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::SessionId;

/// What a plugin can answer. Until it says so, it is asked for none of this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AbilitiesParams {
    /// The editor has language servers, running or ready to start. It answers `tine/open` and `tine/forward`.
    pub language_servers: bool,
    /// It answers `tine/terminal`.
    pub terminal: bool,
}

/// Load these files out of sight, and make sure that their language servers have the present text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenParams {
    /// A file may have been deleted.
    pub uris: Vec<String>,
    /// The LSP methods that Tine may use.
    pub methods: Vec<String>,
    /// Close each and open it again in its servers, where the editor can. That makes a server check it afresh.
    pub reopen: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenFiles {
    /// One for each of the `uris`, in their order.
    pub files: Vec<OpenFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenFile {
    /// As its servers know it.
    pub uri: String,
    /// Its servers did not have it open before.
    pub fresh: bool,
    /// It is loaded for Tine alone, which therefore edits it on disk.
    pub hidden: bool,
    pub servers: Vec<LanguageServer>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LanguageServer {
    pub id: String,
    /// For messages.
    pub name: String,
    /// What its columns count: `utf-8`, `utf-16` or `utf-32`.
    pub encoding: String,
    /// Those of the `methods` that it has for the file.
    pub methods: Vec<String>,
    /// The editor cannot tell whether any server handles the file.
    pub unsure: Option<bool>,
}

/// An LSP request for another server, with positions in that server's encoding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForwardParams {
    /// Its `id`.
    pub server: String,
    /// The open file that the request is for.
    pub uri: String,
    pub method: String,
    pub params: Value,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forwarded {
    /// As the server gave it. Absent for null.
    pub result: Option<Value>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TerminalOutput {
    /// The end of the output, as plain text. Absent if there is none.
    pub text: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CursorParams {
    pub session_id: Option<SessionId>,
    pub workspace: Option<String>,
    pub path: PathBuf,
    /// From 1.
    pub line: u32,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CursorChip {
    /// Such as `parser.rs:12 in parse`. Absent if the model would not be told of this file.
    pub label: Option<String>,
}
