//! `tine/cancel`: stop the running turn.

use tine_agent::Result;
use tine_protocol::{Empty, SessionParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Empty> {
    server.session(&params.session_id)?.cancel()?;
    Ok(Empty {})
}
