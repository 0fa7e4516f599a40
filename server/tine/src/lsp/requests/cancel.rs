//! `tine/cancel`: stop the running turn.

use tine_protocol::{Empty, SessionParams};
use tine_session::Result;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Empty> {
    server.session_at_once(&params.session_id).await?.cancel().await?;
    Ok(Empty {})
}
