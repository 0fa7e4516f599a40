//! `tine/compact`: replace history in the context with a summary.

use tine_agent::{Result, context};
use tine_protocol::{CompactParams, Compacted};

use crate::lsp::Server;
use crate::lsp::progress::Progress;

pub async fn handle(server: &Server, params: CompactParams) -> Result<Compacted> {
    let session = server.session(&params.session_id)?;
    let _progress = Progress::begin(server, &session.id, "Tine: compacting").await;
    context::compact(&session, &params).await
}
