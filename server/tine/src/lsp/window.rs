//! An editor's window, which may connect more than once. Turns keep its client, and so reach whichever connection it has.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tine_commands::Feed;
use tine_session::{Client, Host, TurnOptions};
use tine_tools::language::frames::Frame;
use tokio::sync::mpsc::Receiver;
use tower_lsp::LspService;

use super::buffers::Buffers;
use super::{Server, requests, transport};

#[derive(Clone)]
pub struct Window {
    pub client: Arc<Client>,
    pub buffers: Arc<Buffers>,
    /// It has said that it will not come back.
    pub has_quit: Arc<AtomicBool>,
}

impl Window {
    pub fn new(host: Arc<Host>) -> Self {
        let buffers = Arc::new(Buffers::default());
        let client = Client::interactive(host, TurnOptions::default(), Some(buffers.clone()));
        Self { client, buffers, has_quit: Arc::default() }
    }

    /// Serves one connection. Returns the exit status.
    pub async fn serve(&self, input: Receiver<Frame>, output: impl Write + Send + 'static) -> i32 {
        let (feed, updates) = Feed::new();
        let (service, socket) = requests::route(LspService::build(|editor| Server::new(self.clone(), editor))).finish();
        let code = transport::run(service, socket, &feed, updates, input, output).await;
        self.buffers.disconnect();
        self.client.diagnostics.clear();
        code
    }
}
