//! `tine/complete`: complete `/` and `@` in the input.

use tine_agent::{Result, blocking, memory};
use tine_protocol::{CompleteParams, Completions};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CompleteParams) -> Result<Completions> {
    let session = params.session_id.map(|id| server.session(&id)).transpose()?;
    let (agent, folder) = (server.agent.clone(), server.folder_for(params.workspace.as_deref(), session.as_ref())?);
    blocking(move || memory::complete(&agent, session.as_ref(), &folder, &params.text)).await
}
