//! `tine/review`: the changes to mark in the files, and to list above the input.

use tine_protocol::{Review, ReviewParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ReviewParams) -> Result<Review> {
    let session = server.session(&params.session_id).await?;
    blocking(move || tine_commands::review::review(&session, params.paths.unwrap_or_default())).await
}
