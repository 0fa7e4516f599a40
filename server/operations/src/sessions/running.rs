//! The sessions of a project that run or wait, in any process, and stopping one.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tine_engine::background;
use tine_protocol::Status;
use tine_session::{Error, Host, Result, Session};
use tine_store::Presence;
use tine_store::record::{Order, Place};

/// How long work gets to stop.
const STOPPING: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);

/// One for each session, with what all processes do there. Those that wait come first. This blocks.
pub fn running(host: &Host, folders: &[PathBuf]) -> Result<Vec<Presence>> {
    let mut all = host.store.presences(None)?;
    all.retain(|presence| presence.has_work() && !presence.works_for_parent);
    if all.is_empty() {
        return Ok(all);
    }
    let places: Vec<_> = folders.iter().map(|folder| Place::of(folder)).collect();
    all.retain(|presence| places.iter().any(|place| is_in_project(presence, place)));
    let mut sessions: Vec<Presence> = Vec::new();
    for presence in all {
        match sessions.last_mut().filter(|known| known.session == presence.session) {
            Some(known) => merge(known, presence),
            None => sessions.push(presence),
        }
    }
    sessions.sort_by_key(|presence| presence.status != Status::Waiting);
    Ok(sessions)
}

fn is_in_project(presence: &Presence, place: &Place) -> bool {
    presence.folders.contains(&place.folder) || presence.repository.is_some() && presence.repository == place.repository
}

fn merge(known: &mut Presence, other: Presence) {
    if other.status != Status::Idle {
        known.status = other.status;
        known.question = other.question;
    }
    known.tasks.extend(other.tasks);
    known.in_background |= other.in_background;
}

/// Whether any process runs a turn or a task in the session, or has it in the background. This blocks.
pub fn is_at_work(session: &Session) -> Result<bool> {
    session.refresh().wait()?;
    let view = session.view();
    let is_here = background::has_work(session) || view.ongoing.in_background;
    Ok(is_here || view.status() != Status::Idle || view.elsewhere().any(Presence::has_work))
}

/// Stops the session's turn and tasks in every process, and waits for their end. False if there were none. This blocks.
pub fn stop(session: &Session) -> Result<bool> {
    if !is_at_work(session)? {
        return Ok(false);
    }
    tokio::runtime::Handle::current().block_on(async {
        session.cancel().await?;
        background::give(session, Order::Stop).await
    })?;
    let started = Instant::now();
    while is_at_work(session)? {
        if started.elapsed() > STOPPING {
            return Err(Error::failed(format!(
                "It was told to stop, but still runs after {} s. Its process may be suspended: bring that back, or end it.",
                STOPPING.as_secs()
            )));
        }
        std::thread::sleep(POLL);
    }
    Ok(true)
}
