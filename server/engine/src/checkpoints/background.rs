//! Recording what changes while commands run on after their calls have returned.

use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tine_checkpoint::{Change, Named, Span};
use tine_protocol::ItemId;
use tine_store::EntryId;

use tine_session::{Error, Result, Session, blocking, lock};
use tokio::task::block_in_place;

use super::capture::{or_failed, record};
use super::settings::{policy_in, roots, store};
use crate::Turn;
use crate::tasks::{self, Work};

/// One span for all of a session's background commands.
struct Background {
    span: Span,
    /// The call that started the first, or the last one whose command outlasted its timeout.
    item: ItemId,
    /// Found, and kept for the next try because the log could not be written.
    unrecorded: Vec<Change>,
}

fn slot(session: &Session) -> Arc<Mutex<Option<Background>>> {
    session.part()
}

/// Keeps a span open for as long as anything that the turn started runs on: a job, or what a command left running.
pub(super) fn follow(
    turn: &Turn,
    watch: &tine_checkpoint::Turn,
    item: &ItemId,
    command: &str,
    named: &Named,
) -> Result<()> {
    let session = turn.folder_owner();
    let tools = turn.workspace()?;
    let mut running: Vec<(String, Option<String>, BoxFuture<'static, ()>)> = Vec::new();
    let mut overdue = Vec::new();
    for task in tasks::list(&turn.session).into_iter().filter(|task| task.is_running()) {
        if let Work::Command { job, .. } = &task.work {
            if job.is_overdue() && task.title == command {
                overdue.push(task.id.clone());
            }
            running.push((task.id.clone(), Some(task.title.clone()), job.ended().map(drop).boxed()));
        }
    }
    let leftovers = tools.take_leftovers();
    if !leftovers.is_empty() {
        running.push((EntryId::random().to_string(), None, join_all(leftovers).map(drop).boxed()));
    }
    let slot = slot(session);
    for (id, job_command, ended) in running {
        let mut slot = lock(&slot);
        let background = match &mut *slot {
            Some(background) => background,
            None => {
                slot.insert(Background { span: watch.begin_background()?, item: item.clone(), unrecorded: Vec::new() })
            }
        };
        if !background.span.followed().contains(&id.as_str()) {
            session.host().tasks.spawn(record_at_end(session.clone(), id.clone(), ended));
            // A job that is new here is this call's, unless it only reads and so had no span of its own.
            let named = match job_command {
                Some(job_command) if job_command != command => &tools.named_by(&job_command),
                _ => named,
            };
            if overdue.contains(&id) {
                background.item = item.clone();
                background.span.claim_all_for(&id);
            }
            background.span.follow(&id, named)?;
        }
    }
    Ok(())
}

async fn record_at_end(session: Session, id: String, ended: BoxFuture<'static, ()>) {
    let deleted = session.until(|view| !view.exists);
    let is_deleted = tokio::select! {
        biased;
        () = deleted => true,
        _ = session.host().closing.run_until_cancelled(ended) => false,
    };
    if is_deleted {
        if let Err(error) = block_in_place(|| abandon(&session)) {
            tracing::warn!("a deleted session's checkpoints stay until the folder's next turn: {error}");
        }
    } else if let Err(error) = block_in_place(|| record_changes(&session, Some(&id))) {
        session.show_error(&error);
    }
}

/// The span kept a deleted session's checkpoints from being erased.
fn abandon(session: &Session) -> Result<()> {
    *lock(&slot(session)) = None;
    let store = store(session.host(), &session.folder());
    roots(session)?.iter().try_for_each(|root| Ok(store.erase_released(root)?))
}

/// Records what background commands have changed so far.
pub async fn record_background(session: &Session) -> Result<()> {
    if slot(session).try_lock().is_ok_and(|background| background.is_none()) {
        return Ok(());
    }
    let session = session.clone();
    blocking(move || record_changes(&session, None)).await
}

/// The same on a thread that may block. `ended` is a command that is over.
pub fn record_changes(session: &Session, ended: Option<&str>) -> Result<()> {
    let slot = slot(session);
    let mut slot = lock(&slot);
    let Some(background) = slot.as_mut() else { return Ok(()) };
    let changes = background.span.changes();
    if let Some(id) = ended {
        background.span.unfollow(id);
    }
    background.unrecorded.extend(or_failed(session, changes, "what a background command changed"));
    record(session, &background.item, background.unrecorded.clone(), None).map_err(|error| {
        Error::failed(format!("Cannot record what a background command changed, so a rewind may miss it. {error}"))
    })?;
    background.unrecorded.clear();
    if background.span.followed().is_empty() {
        *slot = None;
    } else if let Err(error) = background.span.go_on() {
        session
            .notice(format!("If Tine is killed now, a background command's changes will not be known. {error}"))
            .wait()?;
    }
    Ok(())
}

/// The user may now edit by hand while a slow command runs on. This blocks.
pub(super) fn end_turn(session: &Session) {
    if let Some(background) = lock(&slot(session)).as_mut() {
        background.span.end_turn();
    }
}

/// What has changed under background commands that another process runs for this session, and has yet to record.
pub fn elsewhere(session: &Session) -> Result<Vec<Change>> {
    if lock(&slot(session)).is_some() {
        return Ok(Vec::new());
    }
    let store = store(session.host(), &session.folder());
    Ok(store.unrecorded(&session.id().to_string(), |root| policy_in(session.host(), root))?)
}

/// The session's background commands that may still write, each with its text if this process has it as a job.
pub fn running(session: &Session) -> Result<Vec<Option<String>>> {
    if let Some(background) = lock(&slot(session)).as_ref() {
        let title = |id: &str| tasks::find(session, id).map(|task| task.title.clone());
        return Ok(background.span.followed().into_iter().map(title).collect());
    }
    let runs_elsewhere = store(session.host(), &session.folder()).has_background(&session.id().to_string())?;
    Ok(if runs_elsewhere { vec![None] } else { Vec::new() })
}
