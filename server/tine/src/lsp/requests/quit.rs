//! `tine/quit`: the editor is closing for good.

use std::sync::atomic::Ordering;

use tine_protocol::Empty;

use crate::lsp::Server;

pub async fn handle(server: &Server, _: Empty) {
    server.has_quit.store(true, Ordering::Relaxed);
}
