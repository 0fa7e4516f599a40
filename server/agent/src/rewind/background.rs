//! Recording what changes while commands run on after their calls have returned.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tine_checkpoint::{Change, Named, Span};
use tine_protocol::ItemId;
use tine_store::EntryId;
use tine_tools::JobState;
use tokio::task::block_in_place;

use super::capture::{or_failed, record};
use super::settings::{policy_in, roots, store};
use crate::{Error, Result, Session, Turn, lock};

/// One span for all of a session's background commands.
pub(super) struct Background {
    span: Span,
    /// The call that started the first.
    item: ItemId,
    /// Found, and kept for the next try because the log could not be written.
    unrecorded: Vec<Change>,
}

/// Keeps a span open for as long as anything that the turn started runs on: a job, or what a command left running.
pub(super) fn follow(
    turn: &Turn,
    watch: &tine_checkpoint::Turn,
    item: &ItemId,
    command: &str,
    named: &Named,
) -> Result<()> {
    let session = turn.root();
    let tools = turn.tools()?;
    let jobs = &tools.jobs;
    let mut running: Vec<(String, Option<String>, BoxFuture<'static, ()>)> = Vec::new();
    for job in jobs.list().into_iter().filter(|job| job.state == JobState::Running) {
        running.push((job.id.clone(), Some(job.command), jobs.ended(&job.id).map(drop).boxed()));
    }
    let leftovers = jobs.take_leftovers();
    if !leftovers.is_empty() {
        running.push((EntryId::random().to_string(), None, join_all(leftovers).map(drop).boxed()));
    }
    let workspace = session.workspace();
    for (id, job_command, ended) in running {
        let mut all = lock(&workspace.rewind.background);
        if !all.contains_key(&session.id) {
            let span = watch.begin_background()?;
            all.insert(session.id.clone(), Background { span, item: item.clone(), unrecorded: Vec::new() });
        }
        let Some(background) = all.get_mut(&session.id) else { continue };
        if !background.span.followed().contains(&id.as_str()) {
            session.agent.tasks.spawn(record_at_end(session.clone(), id.clone(), ended));
            // A job that is new here is this call's, unless it only reads and so had no span of its own.
            let named = match job_command {
                Some(job_command) if job_command != command => &tools.named_by(&job_command),
                _ => named,
            };
            background.span.follow(&id, named)?;
        }
    }
    Ok(())
}

async fn record_at_end(session: Arc<Session>, id: String, ended: BoxFuture<'static, ()>) {
    let deleted = session.until(|session| session.tip().is_none() || session.state().deleted);
    let is_deleted = tokio::select! {
        biased;
        () = deleted => true,
        _ = session.agent.closing.run_until_cancelled(ended) => false,
    };
    if is_deleted {
        if let Err(error) = block_in_place(|| abandon(&session)) {
            tracing::warn!("a deleted session's checkpoints stay until the folder's next turn: {error}");
        }
    } else if let Err(error) = record_background(&session, Some(&id)) {
        session.show_error(&error);
    }
}

/// The span kept a deleted session's checkpoints from being erased.
fn abandon(session: &Session) -> Result<()> {
    lock(&session.workspace().rewind.background).remove(&session.id);
    let store = store(&session.agent, &session.folder());
    roots(session)?.iter().try_for_each(|root| Ok(store.erase_released(root)?))
}

/// Records what has changed so far. `ended` is a command that is over.
pub(crate) fn record_background(session: &Session, ended: Option<&str>) -> Result<()> {
    let workspace = session.workspace();
    let mut all = lock(&workspace.rewind.background);
    let Some(background) = all.get_mut(&session.id) else { return Ok(()) };
    let changes = block_in_place(|| background.span.changes());
    if let Some(id) = ended {
        background.span.unfollow(id);
    }
    background.unrecorded.extend(or_failed(session, changes, "what a background command changed"));
    record(session, &background.item, background.unrecorded.clone(), None).map_err(|error| {
        Error::failed(format!("Cannot record what a background command changed, so a rewind may miss it. {error}"))
    })?;
    background.unrecorded.clear();
    if background.span.followed().is_empty() {
        all.remove(&session.id);
    } else if let Err(error) = block_in_place(|| background.span.go_on()) {
        session.notice(format!("If Tine is killed now, a background command's changes will not be known. {error}"))?;
    }
    Ok(())
}

/// What has changed under background commands that another process runs for this session, and has yet to record.
pub(super) fn elsewhere(session: &Session) -> Result<Vec<Change>> {
    if lock(&session.workspace().rewind.background).contains_key(&session.id) {
        return Ok(Vec::new());
    }
    let store = store(&session.agent, &session.folder());
    Ok(store.unrecorded(&session.id.to_string(), |root| policy_in(&session.agent, root))?)
}
