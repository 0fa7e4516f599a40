//! `tine/complete`: complete `/` and `@` in the input.

use tine_protocol::{CompleteParams, Completions};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CompleteParams) -> Result<Completions> {
    let session = server.optional_session(params.session_id.as_ref()).await?;
    let caller = server.caller(server.folder_for(params.workspace.as_deref(), session.as_ref())?);
    blocking(move || tine_commands::complete(&caller.client, session.as_ref(), &caller.folder, &params.text)).await
}
