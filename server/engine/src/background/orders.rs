//! What the user asks of running work, whichever process has it.

use std::sync::atomic::{AtomicBool, Ordering};

use tine_session::{Event, Result, Session};
use tine_store::record::{Order, Record};

use super::{enter, has_work, is_allowed, stop};
use crate::tasks;

#[derive(Default)]
struct Listening(AtomicBool);

/// This process obeys at once. Others get the order through the log.
pub async fn give(session: &Session, order: Order) -> Result<()> {
    obey(session, &order).await;
    if session.view().elsewhere().any(|other| other.has_work()) {
        session.append(Record::Order(order)).await?;
    }
    Ok(())
}

/// From now on, and while the session is open, this process obeys the orders of others.
pub(crate) fn listen(session: &Session) {
    if session.part::<Listening>().0.swap(true, Ordering::Relaxed) {
        return;
    }
    let mut events = session.subscribe();
    let session = session.downgrade();
    tokio::spawn(async move {
        while let Some(event) = events.recv().await {
            if let Event::Appended(entry) = event
                && let Record::Order(order) = &entry.record
                && let Some(session) = session.upgrade()
            {
                obey(&session, order).await;
            }
        }
    });
}

async fn obey(session: &Session, order: &Order) {
    match order {
        Order::Stop => stop(session).await,
        Order::StopTask(item) => tasks::stop_where(session, |call| call == item),
        Order::SendToBackground(item) => tasks::send_to_background(session, item),
        Order::RunOn if is_allowed(session.host()) && has_work(session) => {
            enter(session, async { Ok(()) }).await.unwrap_or_else(|error| session.show_error(&error));
        }
        Order::RunOn | Order::Unknown(_) => {}
    }
}
