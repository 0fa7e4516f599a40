//! `tine/answer`: answer a pending approval.

use tine_agent::Result;
use tine_protocol::{AnswerParams, Empty};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: AnswerParams) -> Result<Empty> {
    server.session(&params.session_id)?.answer(params)?;
    Ok(Empty {})
}
