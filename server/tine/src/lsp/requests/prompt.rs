//! `tine/prompt`: what the user typed.

use tine_agent::Result;
use tine_protocol::{Outcome, PromptParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: PromptParams) -> Result<Outcome> {
    let session = server.session(&params.session_id)?;
    if !session.is_followed() {
        session.follow(None)?;
    }
    let folder = server.folder_for(None, Some(&session))?;
    session.prompt(&folder, params.text, params.attachments.unwrap_or_default()).await
}
