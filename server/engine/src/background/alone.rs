//! What a process does once its window has gone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tine_session::{Client, Session};

use super::{POLL, has_work, runs_on, stop};
use crate::subagents::is_subagent;

/// Returns when no work is left, or when no window of any process has followed it for `patience`.
pub async fn wait_for_a_window(client: &Arc<Client>, patience: Duration) {
    let mut last_watched = Instant::now();
    while !client.host.tasks.is_empty() {
        let mut at_stake = client.sessions();
        at_stake.retain(|session| has_work(session) && !runs_on(session));
        if join_all(at_stake.iter().map(is_watched)).await.contains(&true) {
            last_watched = Instant::now();
        } else if last_watched.elapsed() >= patience {
            let why = format!("Stopped, since its window closed and none came back within {} s.", patience.as_secs());
            for session in at_stake.iter().filter(|session| !is_subagent(session)) {
                session.notice(&why).await.unwrap_or_else(|error| tracing::warn!("{error}"));
            }
            return;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Returns when no session is in the background any more. Until then it stops all other work.
pub async fn stop_all_but_background(client: &Arc<Client>) {
    loop {
        let (staying, others): (Vec<_>, Vec<_>) = client.sessions().into_iter().partition(runs_on);
        if staying.is_empty() {
            return;
        }
        for session in others {
            session.unfollow();
            if has_work(&session) {
                stop(&session).await;
            }
        }
        tokio::time::sleep(POLL).await;
    }
}

/// A watcher that was killed leaves no word, so this looks again.
pub(super) async fn is_watched(session: &Session) -> bool {
    session.refresh().await.is_ok() && session.view().ongoing.is_watched()
}
