//! `tine/snapshot`: a session's present state.

use tine_protocol::{SessionParams, Snapshot};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Snapshot> {
    let session = server.session(&params.session_id).await?;
    let feed = crate::lsp::transport::feed();
    blocking(move || feed.follow(&session, None)).await
}
