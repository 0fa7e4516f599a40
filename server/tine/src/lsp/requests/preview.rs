//! `tine/preview`: a session's last turns.

use tine_agent::{Result, blocking, sessions};
use tine_protocol::{Preview, SessionParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Preview> {
    let session = server.session(&params.session_id)?;
    blocking(move || sessions::preview(&session)).await
}
