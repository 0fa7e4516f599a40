//! `tine/compact`: replace history in the context with a summary.

use tine_protocol::{CompactParams, Compacted};
use tine_session::Result;

use crate::lsp::Server;
use crate::lsp::progress::Progress;

pub async fn handle(server: &Server, params: CompactParams) -> Result<Compacted> {
    let session = server.session(&params.session_id).await?;
    let _progress = Progress::begin(server, session.id(), "Tine: compacting").await;
    tine_engine::compact(&session, params).await
}
