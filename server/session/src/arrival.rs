//! The order in which the user's requests arrived.
//!
//! Requests are handled side by side, so a quick one can overtake a slow one. Where that matters, as when Stop overtakes
//! the command that it is meant for, their arrivals are compared.

use std::sync::atomic::{AtomicU64, Ordering};

tokio::task_local! {
    static ARRIVAL: Arrival;
}

/// A later request has a greater one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival(u64);

impl Arrival {
    /// That of the request which this task handles. Work that handles none arrives now.
    pub fn current() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        ARRIVAL.try_get().unwrap_or_else(|_| Self(COUNT.fetch_add(1, Ordering::SeqCst)))
    }

    /// Runs `work` as part of this request. Tasks that it spawns are not part of it.
    pub fn handle<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        ARRIVAL.scope(self, work)
    }
}

/// Runs work that reads or writes files on a thread that may block, so that it holds up no other request.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> crate::Result<T> + Send + 'static) -> crate::Result<T> {
    let arrival = Arrival::current();
    tokio::task::spawn_blocking(move || ARRIVAL.sync_scope(arrival, work)).await?
}
