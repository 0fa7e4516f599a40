//! `tine/new`: start a session.

use tine_operations::sessions;
use tine_protocol::{NewParams, Snapshot};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: NewParams) -> Result<Snapshot> {
    let caller = server.caller(server.folder(params.workspace.as_deref())?);
    blocking(move || {
        let session = sessions::start(&caller.client, &caller.folder, params.name.as_deref())?;
        caller.feed.follow(&session, None)
    })
    .await
}
