//! `tine/checkpoints`: one checkpoint for each prompt.

use tine_agent::{Result, blocking, rewind};
use tine_protocol::{Checkpoints, SessionParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Checkpoints> {
    let session = server.session(&params.session_id)?;
    blocking(move || rewind::checkpoints(&session)).await
}
