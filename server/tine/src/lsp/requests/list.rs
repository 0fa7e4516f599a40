//! `tine/list`: a page of the picker.

use tine_commands::sessions;
use tine_protocol::{ListParams, SessionList};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ListParams) -> Result<SessionList> {
    let caller = server.caller(server.folder(params.workspace.as_deref())?);
    blocking(move || sessions::list(&caller.client, &caller.folder, &params)).await
}
