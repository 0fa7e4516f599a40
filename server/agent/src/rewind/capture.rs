//! Recording what each tool call changes.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tine_checkpoint::{Change, Checkpoints, Reason, Span};
use tine_protocol::{ItemId, Mode, SessionId};
use tine_store::record::Record;
use tine_store::record::files::Files;
use tine_tools::{Effect, JobState};
use tokio::task::block_in_place;

use super::settings::{policy, policy_in, roots, store, store_around, writer};
use super::{buffers, head};
use crate::turn::ToolCall;
use crate::{Agent, Error, Result, Session, Turn, blocking, lock};

/// The first scan starts this long into a turn, by when its request has gone out.
const HEAD_START: Duration = Duration::from_millis(25);
const SHORT_COMMAND: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct WorkspaceState {
    pub(super) store: OnceLock<Checkpoints>,
    /// One span for each session that has background commands, with the call that started the first.
    background: Mutex<HashMap<SessionId, Background>>,
}

struct Background {
    span: Span,
    item: ItemId,
    jobs: Vec<String>,
}

#[derive(Default)]
pub struct TurnState {
    /// With the folders that it was made for.
    watch: Mutex<Option<(Vec<PathBuf>, tine_checkpoint::Turn)>>,
}

/// `None` when checkpoints are off.
fn watch(turn: &Turn) -> Result<Option<tine_checkpoint::Turn>> {
    let session = turn.root();
    let config = session.config()?;
    if !config.settings.checkpoints.enabled || !session.agent.store.persists() {
        return Ok(None);
    }
    let (roots, mut slot) = (roots(session)?, lock(&turn.rewind.watch));
    if slot.as_ref().is_none_or(|(known, _)| *known != roots) {
        let watch = store(&session.agent, &config.folder).turn(writer(session), &roots, policy(&config));
        *slot = Some((roots, watch));
    }
    Ok(slot.as_ref().map(|(_, watch)| watch.clone()))
}

pub(crate) fn on_turn_start(turn: &Arc<Turn>) -> Result<()> {
    let session = &turn.session;
    if turn.parent.is_some() {
        return Ok(());
    }
    let recovered = block_in_place(|| super::recover(&session.agent, &session.folder()));
    if let Some(news) = recovered.unwrap_or_else(|error| Some(error.to_string())) {
        session.notice(news)?;
    }
    let turn = Arc::downgrade(turn);
    tokio::spawn(async move {
        tokio::time::sleep(HEAD_START).await;
        let idle = |turn: &Arc<Turn>| lock(&turn.rewind.watch).is_none() && turn.session.mode() != Mode::Plan;
        let Some(Ok(Some(watch))) = turn.upgrade().filter(idle).map(|turn| watch(&turn)) else { return };
        // The first call that writes meets the same fault, and tells the user.
        if let Err(error) = blocking(move || Ok(watch.prepare()?)).await {
            tracing::debug!("the first scan failed: {error}");
        }
    });
    Ok(())
}

pub(crate) async fn on_turn_end(turn: &Arc<Turn>) {
    lock(&turn.rewind.watch).take();
    if let Err(error) = record_background(turn.root(), None) {
        turn.root().show_error(&error);
    }
}

/// Runs an approved call, and records what it changed in the root session.
pub(crate) async fn around<T>(
    turn: &Arc<Turn>,
    call: &ToolCall,
    effect: Effect,
    run: impl Future<Output = T>,
) -> Result<T> {
    if effect == Effect::Read {
        return Ok(run.await);
    }
    let session = turn.root();
    let edited = if let Effect::Edit(path) = &effect { Some(path) } else { None };
    let Some(watch) = watch(turn)? else {
        let unseen = Change::unseen(&session.folder(), Reason::Off);
        record(session, &call.item, Ok(vec![unseen]), None)?;
        return Ok(run.await);
    };
    record_background(session, None)?;
    let config = session.config()?;
    let head = || config.repo.as_ref().and_then(head::commit);
    let before = head();
    let text = call.input.get("command").and_then(|command| command.as_str()).unwrap_or_default();
    let mut span = block_in_place(|| match edited {
        Some(path) => {
            let unsaved = buffers::unsaved(&session.agent, |open| open == path).remove(path);
            watch.begin_edit(path, unsaved.as_deref())
        }
        None => watch.begin_command(text, false, &edited_files(session)),
    });
    // The call runs even so: it may be the one that frees a full disk.
    let output = tokio::select! {
        output = run => output,
        never = keep_alive(span.as_mut().ok()) => match never {},
    };
    block_in_place(|| {
        // This comes first, so that no moment lies between the two spans.
        let followed = if edited.is_none() { follow_jobs(turn, &watch, call, text) } else { Ok(()) };
        let (changes, _until_recorded) = match span {
            Ok(mut span) => (span.changes(), Some(span)),
            Err(error) => (Err(error), None),
        };
        let worth_keeping = changes.as_ref().is_ok_and(|changes| !changes.is_empty()) || before != head();
        record(session, &call.item, changes, before.filter(|_| worth_keeping))?;
        followed.or_else(|error| warn(session, &error))
    })?;
    Ok(output)
}

async fn keep_alive(span: Option<&mut Span>) -> Infallible {
    let Some(span) = span else { return std::future::pending().await };
    tokio::time::sleep(SHORT_COMMAND).await;
    loop {
        if let Err(error) = block_in_place(|| span.keep_alive()) {
            tracing::warn!("if Tine is killed now, this call's changes will not be known: {error}");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Files that edit tools have written, which stay covered even if ignored.
pub(crate) fn edited_files(session: &Session) -> Vec<PathBuf> {
    let standing = &session.state().standing;
    standing.touched.iter().filter(|path| standing.changed.contains(path)).cloned().collect()
}

fn record(
    session: &Session,
    item: &ItemId,
    changes: tine_checkpoint::Result<Vec<Change>>,
    head: Option<String>,
) -> Result<()> {
    let changes = match changes {
        Ok(changes) => changes,
        Err(error) => warn(session, &error.into()).map(|()| vec![Change::unseen(&session.folder(), Reason::Failed)])?,
    };
    if !changes.is_empty() || head.is_some() {
        session.append(Record::Files(Files { item: item.clone(), changes, head, restore: None }))?;
    }
    Ok(())
}

fn warn(session: &Session, error: &Error) -> Result<()> {
    session.notice(format!("No checkpoint was taken, so a rewind cannot take back this step. {error}"))
}

/// Keeps a span open for as long as any of the turn's commands runs on in the background.
fn follow_jobs(turn: &Turn, watch: &tine_checkpoint::Turn, call: &ToolCall, text: &str) -> Result<()> {
    let (session, tools) = (turn.root(), turn.tools()?);
    let workspace = session.workspace();
    for job in tools.jobs.list().into_iter().filter(|job| job.state == JobState::Running) {
        let mut all = lock(&workspace.rewind.background);
        if !all.contains_key(&session.id) {
            let span = watch.begin_command(text, true, &edited_files(session))?;
            all.insert(session.id.clone(), Background { span, item: call.item.clone(), jobs: Vec::new() });
        }
        let Some(background) = all.get_mut(&session.id).filter(|known| !known.jobs.contains(&job.id)) else { continue };
        background.jobs.push(job.id.clone());
        let (ended, agent, id) = (tools.jobs.ended(&job.id), session.agent.clone(), session.id.clone());
        let workspace = workspace.clone();
        session.agent.tasks.spawn(async move {
            agent.closing.run_until_cancelled(ended).await;
            if let Err(error) = agent.open(&id).and_then(|session| record_background(&session, Some(&job.id))) {
                lock(&workspace.rewind.background).remove(&id);
                tracing::warn!("cannot record what a background command changed: {error}");
            }
        });
    }
    Ok(())
}

/// Records what background commands have changed so far. `ended` is one that is over.
pub(crate) fn record_background(session: &Session, ended: Option<&str>) -> Result<()> {
    let workspace = session.workspace();
    let mut all = lock(&workspace.rewind.background);
    let Some(background) = all.get_mut(&session.id) else { return Ok(()) };
    let (item, changes) = (background.item.clone(), block_in_place(|| background.span.changes()));
    background.jobs.retain(|job| Some(job.as_str()) != ended);
    let recorded = record(session, &item, changes, None);
    if background.jobs.is_empty() {
        all.remove(&session.id);
    } else if let Err(error) = block_in_place(|| background.span.go_on()) {
        tracing::warn!("if Tine is killed now, a background command's changes will not be known: {error}");
    }
    recorded
}

/// The user saved a file in the editor. Unless a command is running there, this costs one look at a folder.
pub fn on_saved(agent: &Arc<Agent>, path: &Path) {
    if let Err(error) = store_around(agent, path).saved(path, |root| policy_in(agent, root)) {
        tracing::warn!("cannot report a save: {error}");
    }
}
