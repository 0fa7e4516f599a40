//! The language server. This is the only part of Tine that serves LSP.

mod buffers;
mod code_actions;
mod hover;
mod languages;
mod progress;
mod relay;
mod requests;
mod running;
mod server;
mod transport;
mod window;
pub mod worker;

use std::io;

use server::Server;
use tine_config::{Home, Launch};
use tine_engine::supervisor;
use tine_session::{Error, Host, Result, blocking};
use tine_tools::language::frames;
use window::Window;

/// Serves one client on standard input and output. Returns the exit status.
pub async fn serve() -> Result<i32> {
    let home = Home::from_env()?;
    let first = blocking(|| Ok(frames::first())).await?;
    if let Some(Ok(message)) = &first
        && let Some(key) = relay::window_key(message)
    {
        let message = message.clone();
        let relayed = move || relay::link(&home, &key).and_then(|link| relay::run(link, message));
        return blocking(move || relayed().map_err(|error| Error::failed(format!("The server stopped: {error}."))))
            .await;
    }
    let window = Window::new(Host::in_home(home, Launch::default(), true));
    let code = window.serve(frames::read(io::stdin(), first), io::stdout()).await;
    supervisor::shut_down(&window.client).await;
    Ok(code)
}
