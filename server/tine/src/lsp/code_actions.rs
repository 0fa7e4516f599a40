//! The code actions on a selection or a diagnostic.

use serde_json::Value;
use tine_agent::Result;
use tower_lsp::lsp_types::{CodeActionParams, CodeActionResponse, ExecuteCommandParams};

use super::Server;

pub const COMMANDS: [&str; 4] =
    ["tine.askInBranch", "tine.fixInBranch", "tine.addToConversation", "tine.showConversation"];

pub async fn offer(_server: &Server, _params: CodeActionParams) -> Result<CodeActionResponse> {
    Ok(Vec::new())
}

pub async fn execute(_server: &Server, _params: ExecuteCommandParams) -> Result<Option<Value>> {
    Ok(None)
}
