//! `tine/snapshot`: a session's present state.

use tine_agent::{Result, blocking};
use tine_protocol::{SessionParams, Snapshot};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Snapshot> {
    let session = server.session(&params.session_id)?;
    blocking(move || session.follow(None)).await
}
