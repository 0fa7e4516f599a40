//! `tine/items`: a page of older items.

use tine_agent::{Result, blocking};
use tine_protocol::{ItemPage, ItemsParams};

use crate::lsp::Server;

pub async fn handle(server: &Server, params: ItemsParams) -> Result<ItemPage> {
    let session = server.session(&params.session_id)?;
    blocking(move || session.older(&params.cursor)).await
}
