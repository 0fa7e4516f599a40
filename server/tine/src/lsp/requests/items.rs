//! `tine/items`: a page of older items.

use tine_commands::view;
use tine_protocol::{ItemPage, ItemsParams};
use tine_session::{Result, blocking};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ItemsParams) -> Result<ItemPage> {
    let session = server.session(&params.session_id).await?;
    blocking(move || view::older(&session, &params.cursor)).await
}
