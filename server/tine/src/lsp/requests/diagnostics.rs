//! `tine/diagnostics`: what the editor finds wrong with a file.

use tine_protocol::DiagnosticsParams;

use crate::lsp::Server;
use crate::lsp::buffers::path_of;

pub async fn handle(server: &Server, params: DiagnosticsParams) {
    let Some(path) = params.uri.parse().ok().as_ref().and_then(path_of) else { return };
    server.client.diagnostics.set(path, params.diagnostics);
}
