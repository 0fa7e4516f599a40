//! `tine/command`: a slash command, a button or a menu row.

use tine_agent::{Result, commands};
use tine_protocol::{CommandParams, Outcome};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CommandParams) -> Result<Outcome> {
    let session = params.session_id.map(|id| server.session(&id)).transpose()?;
    let folder = server.folder_for(params.workspace.as_deref(), session.as_ref())?;
    commands::run(&server.agent, session, folder, &params.command, params.input).await
}
