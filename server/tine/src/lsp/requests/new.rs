//! `tine/new`: start a session.

use tine_agent::{Result, blocking, sessions};
use tine_protocol::{NewParams, Snapshot};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: NewParams) -> Result<Snapshot> {
    let (agent, folder) = (server.agent.clone(), server.folder(params.workspace.as_deref())?);
    blocking(move || sessions::start(&agent, &folder, params.name.as_deref())?.follow(None)).await
}
