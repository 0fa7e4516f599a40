//! `tine/checkpoints`: one checkpoint for each prompt.

use tine_operations::rewind;
use tine_protocol::{Checkpoints, SessionParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: SessionParams) -> Result<Checkpoints> {
    let session = server.session(&params.session_id).await?;
    blocking(move || rewind::checkpoints(&session)).await
}
