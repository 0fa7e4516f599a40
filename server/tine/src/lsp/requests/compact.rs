//! `tine/compact`: replace history in the context with a summary.

use tine_agent::{Result, context};
use tine_protocol::{CompactParams, Compacted};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CompactParams) -> Result<Compacted> {
    context::compact(&server.session(&params.session_id)?, &params).await
}
