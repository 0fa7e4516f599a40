//! `tine/prompt`: what the user typed.

use tine_protocol::{Outcome, PromptParams};
use tine_session::Result;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: PromptParams) -> Result<Outcome> {
    let session = server.session_at_once(&params.session_id).await?;
    let caller = server.caller(server.folder_for(None, Some(&session))?);
    // This takes its place in the mailbox now, so the prompt need not wait for it.
    let following = (!session.is_followed()).then(|| caller.feed.follow_blind(&session));
    let outcome = caller.send(&session, params.text, params.attachments.unwrap_or_default()).await;
    if let Some(following) = following {
        following.await?;
    }
    outcome
}
