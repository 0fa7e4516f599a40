//! An open session: its mailbox, its typed events, and the clients that follow it.
//!
//! A [`Host`] is one process's view of the store. Each connection to it is a [`Client`]. A [`Session`] is a session as
//! one client has opened it: all handles to one session share a mailbox, whose thread does all of its store I/O.

mod abandoned;
mod approval;
mod arrival;
mod client;
mod draft;
mod error;
mod event;
mod host;
mod mailbox;
pub mod model;
mod owner;
mod parts;
mod presence;
pub mod queue;
mod session;
mod settings;
pub mod text;
mod turn_lock;

pub use arrival::{Arrival, blocking};
pub use client::{Abilities, Approver, Client, Delegate, TurnOptions};
pub use draft::is_unstored;
pub use error::{Error, Result};
pub use event::{Event, Listener, Retry, View};
pub use host::{Host, Project, real_folder};
pub use mailbox::Pending;
pub use parts::Parts;
pub use presence::Ongoing;
pub use session::{Session, WeakSession};
pub use turn_lock::Hold;

/// Nothing that these locks guard is left half changed by a panic, so a poisoned one is still good.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
