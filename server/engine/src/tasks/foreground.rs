//! Commands that their turn still waits for, and that the user can send to the background.

use std::sync::Mutex;
use std::time::Duration;

use tine_protocol::ItemId;
use tine_session::{Session, lock};
use tokio_util::sync::CancellationToken;

/// Most commands end sooner than this, and are never offered.
const OFFER_AFTER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Foreground(pub Mutex<Vec<Waited>>);

pub(super) struct Waited {
    pub item: ItemId,
    pub command: String,
    send: CancellationToken,
}

/// Awaits `running`. Meanwhile the user is offered to send it to the background, which cancels `send`.
pub(crate) async fn offer_background<T>(
    session: &Session,
    item: &ItemId,
    command: &str,
    send: &CancellationToken,
    running: impl Future<Output = T>,
) -> T {
    let commands = session.part::<Foreground>();
    let mut running = std::pin::pin!(running);
    if let Ok(done) = tokio::time::timeout(OFFER_AFTER, &mut running).await {
        return done;
    }
    lock(&commands.0).push(Waited { item: item.clone(), command: command.to_owned(), send: send.clone() });
    super::show(session);
    let done = running.await;
    lock(&commands.0).retain(|waited| waited.item != *item);
    super::show(session);
    done
}

pub(crate) fn send_to_background(session: &Session, item: &ItemId) {
    for waited in lock(&session.part::<Foreground>().0).iter().filter(|waited| waited.item == *item) {
        waited.send.cancel();
    }
}
