//! `tine/context`: what the next request would send.

use tine_agent::{Result, context};
use tine_protocol::{ContextReport, SessionParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<ContextReport> {
    context::report(&server.session(&params.session_id)?).await
}
