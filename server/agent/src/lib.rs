//! The turn loop and the session operations. The command line and the language server both call these.

mod agent;
pub mod branches;
pub mod commands;
pub mod context;
mod error;
pub mod extend;
pub mod full_check;
pub mod memory;
pub mod models;
pub mod rewind;
mod session;
pub mod sessions;
pub mod text;
mod turn;
pub mod work;

pub use agent::{Agent, Options, Workspace};
pub use error::{Error, Result};
pub use session::{Hold, MAX_PROMPT_BYTES, Session};
pub use turn::{Denial, Ending, Report, Turn, unwrapped};

/// Nothing that these locks guard is left half changed by a panic, so a poisoned one is still good.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs work that reads or writes many files without holding up other requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}
