//! How much a server may send. Each request of Tine's, and each minute, renews its allowance.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const MAX_BYTES: usize = 64 << 20;
pub const MAX_MESSAGES: usize = 20_000;
const PERIOD: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Meter {
    used: Mutex<Option<Used>>,
    exceeded: CancellationToken,
}

struct Used {
    since: Instant,
    bytes: usize,
    /// Lines count too, since those that are not JSON never become messages.
    lines: usize,
    messages: usize,
}

impl Meter {
    pub async fn exceeded(&self) {
        self.exceeded.cancelled().await;
    }

    pub fn count_output(&self, output: &[u8]) {
        self.count(|used| {
            used.bytes += output.len();
            used.lines += output.iter().filter(|byte| **byte == b'\n').count();
        });
    }

    fn count(&self, add: impl FnOnce(&mut Used)) {
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.take_if(|used| used.since.elapsed() > PERIOD);
        let used = used.get_or_insert_with(|| Used { since: Instant::now(), bytes: 0, lines: 0, messages: 0 });
        add(used);
        if used.bytes > MAX_BYTES || used.lines.max(used.messages) > MAX_MESSAGES {
            self.exceeded.cancel();
        }
    }
}

/// A transport whose messages are counted.
pub struct Metered<T> {
    pub transport: T,
    pub meter: Arc<Meter>,
    /// rmcp drops the transport when the connection ends.
    pub _open: DropGuard,
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Metered<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if matches!(message, JsonRpcMessage::Request(_)) {
            *self.meter.used.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.transport.receive().await?;
        self.meter.count(|used| used.messages += 1);
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}
