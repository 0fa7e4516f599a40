//! `tine/rewind`: go back to just before a prompt.

use tine_commands::rewind;
use tine_protocol::{RewindParams, RewindPlan};
use tine_session::Result;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: RewindParams) -> Result<RewindPlan> {
    let session = server.session(&params.session_id).await?;
    // A restore runs to its end even if the client cancels the request or leaves.
    server.client.host.tasks.spawn_blocking(move || rewind::rewind(&session, params)).await?
}
