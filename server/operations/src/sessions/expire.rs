//! Deleting old sessions in the background, by `cleanupPeriodDays`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tine_engine::bookkeeping::is_gone;
use tine_export::Subagents;
use tine_export::wording::DAY;
use tine_session::{Host, Result, Session};

use super::delete;
use super::prune::{is_expired, remove_all};

#[derive(Default)]
struct Started(AtomicBool);

/// Starts the cleanup if this session's settings ask for one, and returns at once. A host does it only once.
pub fn expire(session: &Session) -> Result<()> {
    let host = session.host();
    if session.config()?.settings.cleanup_period_days.is_none() || !host.store.persists() {
        return Ok(());
    }
    if host.parts.get::<Started>().0.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let session = session.clone();
    host.tasks.spawn_blocking(move || {
        if let Err(error) = expire_now(&session) {
            tracing::warn!("cannot clean up old sessions: {error}");
        }
    });
    Ok(())
}

/// Each session goes by the settings of its own folder.
fn expire_now(session: &Session) -> Result<()> {
    let client = &session.client;
    // The turn that has just begun recovers too. Whichever of the two puts files back tells the user.
    if let Some(news) = delete::prepare(client, &session.folder())? {
        session.notice(news).wait()?;
    }
    let rows = client.host.store.catalog()?.rows;
    let mut periods = HashMap::new();
    let mut doomed = Vec::new();
    for row in rows.iter().filter(|row| is_expired(row, DAY) && client.opened(&row.id).is_none()) {
        let period = periods.entry(&row.folder).or_insert_with(|| period(&client.host, &row.folder));
        if period.is_some_and(|period| is_expired(row, period)) {
            doomed.push(row);
        }
    }
    for kept in remove_all(client, &Subagents::among(&rows), &doomed)?.kept {
        for row in &kept.sessions {
            tracing::debug!("kept the old session {}: {}", row.id, kept.why);
        }
    }
    Ok(())
}

/// How long a folder's sessions are kept, in milliseconds. Where the settings cannot be read, they are kept for good.
fn period(host: &Host, folder: &Path) -> Option<i64> {
    let folder = if is_gone(folder) { &host.home.data_dir } else { folder };
    let days = host.config(folder).ok()?.settings.cleanup_period_days?;
    Some(i64::from(days.get()) * DAY)
}
