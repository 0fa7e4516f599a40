//! `tine/list`: a page of the picker.

use tine_agent::{Result, blocking, sessions};
use tine_protocol::{ListParams, SessionList};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ListParams) -> Result<SessionList> {
    let (agent, folder) = (server.agent.clone(), server.folder(params.workspace.as_deref())?);
    blocking(move || sessions::list(&agent, &folder, &params)).await
}
