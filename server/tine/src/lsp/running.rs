//! `tine/running`: telling the editor what runs or waits in its folders.

use std::path::PathBuf;
use std::sync::Arc;

use tine_commands::running::Monitor;
use tine_protocol::Running;
use tine_session::Host;
use tokio::sync::watch;
use tower_lsp::lsp_types::notification::Notification;

enum Changed {}

impl Notification for Changed {
    type Params = Running;
    const METHOD: &'static str = "tine/running";
}

/// Reports until the sender of `folders` is dropped.
pub async fn report(host: Arc<Host>, editor: tower_lsp::Client, mut folders: watch::Receiver<Vec<PathBuf>>) {
    let mut monitor = Monitor::new(&host);
    loop {
        let present = folders.borrow_and_update().clone();
        tokio::select! {
            running = monitor.changed(&present) => editor.send_notification::<Changed>(running).await,
            changed = folders.changed() => if changed.is_err() { return },
        }
    }
}
