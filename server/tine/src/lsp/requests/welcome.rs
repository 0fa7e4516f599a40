//! `tine/welcome`: what an empty pane shows.

use tine_agent::{Result, blocking, models};
use tine_protocol::{Welcome, WorkspaceParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: WorkspaceParams) -> Result<Welcome> {
    let (agent, folder) = (server.agent.clone(), server.folder(params.workspace.as_deref())?);
    blocking(move || models::welcome(&agent, &folder)).await
}
