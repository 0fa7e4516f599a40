//! `tine/abilities`: what the plugin can answer.

use tine_protocol::AbilitiesParams;
use tine_session::lock;

use crate::lsp::Server;

pub async fn handle(server: &Server, params: AbilitiesParams) {
    *lock(&server.buffers.abilities) = params;
}
