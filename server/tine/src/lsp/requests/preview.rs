//! `tine/preview`: a session's last turns.

use tine_commands::sessions;
use tine_protocol::{Preview, SessionParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Preview> {
    let session = server.session(&params.session_id).await?;
    blocking(move || sessions::preview(&session)).await
}
