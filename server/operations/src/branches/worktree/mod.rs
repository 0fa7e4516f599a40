//! A branch's worktree, once the engine has made it: discarding it, bringing it back, and removing it with its session.

mod discard;
mod place;
mod remove;

pub use discard::{Discarding, bring_back};
pub(super) use place::beside;
pub use place::follow_rename;
pub(crate) use place::{copies_of, is_own};
pub use remove::{check_removable, remove_if_unused};
use tine_engine::worktree::Watcher;
pub use tine_engine::worktree::{Packages, Source, is_discarded, of};
use tine_session::{Event, Session};

/// Runs `work`, with its progress shown in `session`. Stopping the session cancels it.
pub(super) fn watched<T>(session: &Session, work: impl FnOnce(&Watcher<'_>) -> T) -> T {
    let progress = |step| session.announce(Event::Progress(Some(format!("Making the worktree: {step}"))));
    let result = work(&Watcher { cancel: &session.stop_token(), progress: &progress });
    session.announce(Event::Progress(None));
    result
}
