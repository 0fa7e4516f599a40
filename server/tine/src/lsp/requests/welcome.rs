//! `tine/welcome`: what an empty pane shows.

use tine_commands::models;
use tine_protocol::{Welcome, WorkspaceParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: WorkspaceParams) -> Result<Welcome> {
    let caller = server.caller(server.folder(params.workspace.as_deref())?);
    blocking(move || models::welcome(&caller.client, &caller.folder)).await
}
