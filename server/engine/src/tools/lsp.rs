//! `LSP`: asking the editor's language servers, or those that the settings name.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session};
use tine_tools::Workspace;
use tine_tools::language::{Call, Languages, OPERATIONS, OwnServers, TOOL};

use super::{Done, Listing, Tool, ToolCall, spec};
use crate::Turn;

/// The first sentence goes to the model with the names of the arguments, and must do for a plain call.
const ABOUT: &str = "Exact goToDefinition, findReferences, hover, documentSymbol, workspaceSymbol, goToImplementation, \
incomingCalls, outgoingCalls, rename (in all files), codeAction or format; symbol can replace line and character. \
Both count from 1. Without filePath, symbol is looked for in the project. workspaceSymbol takes query. codeAction lists \
titles; give one as action to apply it.";

const NO_SERVERS: &str = "There is no language server: no editor offers one, and `lspServers` in the settings names \
none that is trusted. Use Grep, Read and Edit.";

/// The language servers that a session can use. This starts none.
pub(crate) fn languages(session: &Session, workspace: Workspace) -> Result<Languages> {
    let own = session.project().parts.get::<OwnServers>();
    own.configure(&session.config()?.lsp_servers);
    let editor = workspace.editor.clone().and_then(|editor| editor.language_servers());
    Ok(Languages { workspace, editor, editor_reports: session.client.diagnostics.clone(), own })
}

pub(super) struct Lsp;

#[async_trait]
impl Tool for Lsp {
    fn name(&self) -> &'static str {
        TOOL
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
        let properties = json!({
            "operation": { "type": "string", "enum": OPERATIONS.map(|(name, _)| name) },
            "filePath": text, "symbol": text, "line": number, "character": number,
            "newName": text, "query": text, "action": text,
        });
        spec(TOOL, ABOUT, properties, &[])
    }

    fn listing(&self, session: &Session) -> Listing {
        let in_editor = session.client.editor.clone().is_some_and(|editor| editor.language_servers().is_some());
        Listing::on_demand_if(in_editor || session.config().is_ok_and(|config| !config.lsp_servers.is_empty()))
    }

    fn is_parallel(&self, call: &ToolCall, _: &Workspace) -> bool {
        !Call::parse(&call.input).is_ok_and(|call| call.may_edit())
    }

    async fn check(&self, _: &Turn, call: &ToolCall) -> Result<()> {
        Call::parse(&call.input).map(drop).map_err(Error::Usage)
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, workspace: &Workspace) -> Result<Done> {
        let call = Call::parse(&call.input).map_err(Error::Usage)?;
        let languages = languages(&turn.session, workspace.clone())?;
        if !languages.has_servers() {
            return Err(Error::failed(NO_SERVERS));
        }
        let environment = workspace.environment.with_startup_files().await;
        let failed = |cause: String| Error::failed(environment.mask(&cause));
        let answer = turn.unless_cancelled(async { call.run(&languages).await.map_err(failed) }).await?;
        Ok(Done { edits: answer.edits, ..Done::ok(environment.mask(&answer.text)) })
    }
}
