//! `tine/answer`: answer a pending approval.

use tine_protocol::{AnswerParams, Empty};
use tine_session::Result;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: AnswerParams) -> Result<Empty> {
    server.session_at_once(&params.session_id).await?.answer(params).await?;
    Ok(Empty {})
}
