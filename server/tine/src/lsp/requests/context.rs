//! `tine/context`: what the next request would send.

use tine_commands::context;
use tine_protocol::{ContextReport, SessionParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<ContextReport> {
    let session = server.session(&params.session_id).await?;
    blocking(move || context::report(&session)).await
}
