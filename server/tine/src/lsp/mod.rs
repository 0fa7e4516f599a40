//! The language server. This is the only part of Tine that knows about LSP.

mod buffers;
mod code_actions;
mod frames;
mod hover;
mod progress;
mod requests;
mod server;
mod transport;

use server::Server;
use tine_commands::Feed;
use tine_config::Launch;
use tine_engine::supervisor;
use tine_session::{Host, Result};
use tower_lsp::LspService;

/// Serves one client on standard input and output. Returns the exit status.
pub async fn serve() -> Result<i32> {
    let host = Host::new(Launch::default(), true)?;
    let (feed, updates) = Feed::new();
    let (service, socket) = requests::route(LspService::build(|editor| Server::new(host, editor))).finish();
    let client = service.inner().client.clone();
    let code = transport::run(service, socket, &feed, updates).await;
    supervisor::shut_down(&client).await;
    Ok(code)
}
