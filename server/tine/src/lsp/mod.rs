//! The language server. This is the only part of Tine that knows about LSP.

mod buffers;
mod code_actions;
mod frames;
mod progress;
mod requests;
mod server;
mod transport;

use server::Server;
use tine_agent::{Agent, Options, Result};
use tower_lsp::LspService;

/// Serves one client on standard input and output. Returns the exit status.
pub async fn serve() -> Result<i32> {
    let (agent, updates) = Agent::start(Options::default())?;
    let (service, socket) = requests::route(LspService::build(|client| Server::new(agent.clone(), client))).finish();
    let code = transport::run(service, socket, updates, &agent).await;
    agent.shut_down().await;
    Ok(code)
}
