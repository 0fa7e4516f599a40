//! `tine/command`: a slash command, a button or a menu row.

use tine_protocol::{CommandParams, Outcome};
use tine_session::Result;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CommandParams) -> Result<Outcome> {
    let session = server.optional_session(params.session_id.as_ref()).await?;
    let caller = server.caller(server.folder_for(params.workspace.as_deref(), session.as_ref())?);
    caller.run(session, &params.command, params.input).await
}
