//! `tine/cursor`: the chip for the user's place in the editor.

use tine_engine::prompt::cursor;
use tine_protocol::{CursorChip, CursorParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: CursorParams) -> Result<CursorChip> {
    let session = server.optional_session(params.session_id.as_ref()).await?;
    let folder = server.folder_for(params.workspace.as_deref(), session.as_ref())?;
    let client = server.client.clone();
    let label = blocking(move || match session {
        Some(session) => cursor::label(&session, &params.path, params.line),
        None => Ok(cursor::label_before_session(&client, &client.host.config(&folder)?, &params.path, params.line)),
    });
    Ok(CursorChip { label: label.await? })
}
