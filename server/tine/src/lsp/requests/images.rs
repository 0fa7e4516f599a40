//! `tine/images`: the images of a prompt.

use tine_commands::view;
use tine_protocol::{Images, ImagesParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ImagesParams) -> Result<Images> {
    let session = server.session(&params.session_id).await?;
    blocking(move || view::images(&session, &params.item)).await
}
