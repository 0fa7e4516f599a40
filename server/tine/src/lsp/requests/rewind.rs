//! `tine/rewind`: go back to just before a prompt.

use tine_agent::{Result, rewind};
use tine_protocol::{RewindParams, RewindPlan};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: RewindParams) -> Result<RewindPlan> {
    let session = server.session(&params.session_id)?;
    // In a task of its own, a restore runs to its end even if the client cancels the request.
    server.agent.tasks.spawn(async move { rewind::rewind(&session, params).await }).await?
}
