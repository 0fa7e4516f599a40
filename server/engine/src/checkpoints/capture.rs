//! Recording what each tool call changes.

use std::convert::Infallible;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use async_trait::async_trait;
use tine_checkpoint::{Change, Named, Reason, Span};
use tine_protocol::{ItemId, Mode};
use tine_session::{Error, Host, Result, Session, blocking, lock};
use tine_store::record::files::Files;
use tine_tools::Effect;
use tokio::task::block_in_place;

use super::background::{self, record_background};
use super::settings::{policy, policy_in, roots, store, store_around, writer};
use super::{buffers, git};
use crate::tools::ToolCall;
use crate::turn_hooks::TurnHook;
use crate::{Report, Turn};

/// The first scan starts this long into a turn, by when its request has gone out.
const HEAD_START: Duration = Duration::from_millis(25);
const SHORT_COMMAND: Duration = Duration::from_millis(100);

/// What a turn knows of its folders' files, with the folders that it was made for.
#[derive(Default)]
struct Watch(Mutex<Option<(Vec<PathBuf>, tine_checkpoint::Turn)>>);

/// The files that a turn's calls have changed since [`take_changed`].
#[derive(Default)]
struct Changed(Mutex<Vec<PathBuf>>);

pub(crate) fn take_changed(turn: &Turn) -> Vec<PathBuf> {
    std::mem::take(&mut lock(&turn.part::<Changed>().0))
}

pub(crate) fn are_taken(session: &Session) -> Result<bool> {
    Ok(session.config()?.settings.checkpoints.enabled && session.host().store.persists())
}

/// `None` when checkpoints are off.
fn watch(turn: &Turn) -> Result<Option<tine_checkpoint::Turn>> {
    let session = turn.folder_owner();
    let config = session.config()?;
    if !are_taken(session)? {
        return Ok(None);
    }
    let roots = roots(session)?;
    let slot = turn.part::<Watch>();
    let mut slot = lock(&slot.0);
    if slot.as_ref().is_none_or(|(known, _)| *known != roots) {
        let watch = store(session.host(), &config.folder).turn(writer(session), &roots, policy(&config));
        *slot = Some((roots, watch));
    }
    Ok(slot.as_ref().map(|(_, watch)| watch.clone()))
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        if turn.parent.is_some() {
            return Ok(());
        }
        let session = turn.session.clone();
        let recovered = blocking(move || super::recover(&session.client, &session.folder())).await;
        if let Some(news) = recovered.unwrap_or_else(|error| Some(error.to_string())) {
            turn.session.notice(news).await?;
        }
        tokio::spawn(scan_ahead(Arc::downgrade(turn)));
        Ok(())
    }

    async fn on_turn_end(&self, turn: &Turn, _: &Report) -> Result<()> {
        // A background subagent keeps its parent's turn alive, but not the lock that its scan holds.
        lock(&turn.part::<Watch>().0).take();
        record_background(turn.folder_owner()).await?;
        if turn.folder_owner().id() == turn.session.id() {
            block_in_place(|| background::end_turn(&turn.session));
        }
        Ok(())
    }
}

/// Makes the first scan while the model is thinking, so that the first call that writes need not wait for it.
async fn scan_ahead(turn: Weak<Turn>) {
    tokio::time::sleep(HEAD_START).await;
    let Some(turn) = turn.upgrade() else { return };
    if lock(&turn.part::<Watch>().0).is_some() || turn.session.mode() == Mode::Plan {
        return;
    }
    let Ok(Some(watch)) = watch(&turn) else { return };
    drop(turn);
    // The first call that writes meets the same fault, and tells the user.
    if let Err(error) = blocking(move || Ok(watch.prepare()?)).await {
        tracing::debug!("the first scan failed: {error}");
    }
}

/// Runs an approved call, and records what it changed in the session whose folder that is.
pub(crate) async fn around<T>(
    turn: &Arc<Turn>,
    call: &ToolCall,
    effect: Effect,
    run: impl Future<Output = T>,
) -> Result<T> {
    if effect == Effect::Read {
        return Ok(run.await);
    }
    let session = turn.folder_owner();
    let edited = if let Effect::Edit(path) = &effect { Some(path) } else { None };
    let Some(watch) = watch(turn)? else {
        let unseen = Change::unseen(&session.folder(), Reason::Off);
        block_in_place(|| record(session, &call.item, vec![unseen], None))?;
        return Ok(run.await);
    };
    record_background(session).await?;
    let config = session.config()?;
    let head = || config.repo.as_ref().and_then(git::commit);
    let before = head();
    let text = call.input.get("command").and_then(|command| command.as_str()).unwrap_or_default();
    // What a command that only reads has left running needs no watching.
    turn.workspace()?.take_leftovers();
    let named = if edited.is_none() { named_by(turn, text)? } else { Named::default() };
    let mut span = block_in_place(|| match edited {
        Some(path) => {
            let unsaved = buffers::unsaved(&session.client, |open| open == path).remove(path);
            watch.begin_edit(path, unsaved.as_deref())
        }
        None => watch.begin_command(text, &named),
    });
    // The call runs even so: it may be the one that frees a full disk.
    let output = tokio::select! {
        output = run => output,
        never = keep_alive(span.as_mut().ok()) => match never {},
    };
    block_in_place(|| {
        // This comes first, so that no moment lies between the two spans.
        let followed =
            if edited.is_none() { background::follow(turn, &watch, &call.item, text, &named) } else { Ok(()) };
        let (changes, _until_recorded) = match span {
            Ok(mut span) => (span.changes(), Some(span)),
            Err(error) => (Err(error), None),
        };
        let changes = or_failed(session, changes, "this step");
        let files = changes.iter().filter(|change| change.is_file() && !change.is_uncovered());
        lock(&turn.part::<Changed>().0).extend(files.map(Change::full_path));
        let worth_keeping = !changes.is_empty() || before != head();
        record(session, &call.item, changes, if worth_keeping { before } else { None })?;
        let unfollowed = or_failed(session, followed.map(|()| Vec::new()), "what a background command changes");
        record(session, &call.item, unfollowed, None)
    })?;
    Ok(output)
}

/// What the command names, and the files that edit tools have written.
fn named_by(turn: &Turn, command: &str) -> Result<Named> {
    let tools = turn.workspace()?;
    let mut named = if command.is_empty() { Named::default() } else { block_in_place(|| tools.named_by(command)) };
    named.paths.extend(edited_files(turn.folder_owner()));
    Ok(named)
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
pub fn edited_files(session: &Session) -> Vec<PathBuf> {
    let carried = &session.state().carried;
    carried.touched.iter().filter(|path| carried.changed.contains(path)).cloned().collect()
}

pub(super) fn record(session: &Session, item: &ItemId, changes: Vec<Change>, head: Option<String>) -> Result<()> {
    if !changes.is_empty() || head.is_some() {
        let (unclaimed, changes) = changes.into_iter().partition(|change| change.unclaimed);
        super::record::append(session, Files { item: item.clone(), changes, unclaimed, head, restore: None })?;
    }
    Ok(())
}

/// If `what` could not be captured, tells the user, and gives a change that makes a later rewind say so too.
pub(super) fn or_failed(session: &Session, changes: Result<Vec<Change>, impl Display>, what: &str) -> Vec<Change> {
    changes.unwrap_or_else(|error| {
        let warning = format!("No checkpoint was taken, so a rewind cannot take back {what}. {error}");
        if session.notice(&warning).wait().is_err() {
            session.show_error(&Error::failed(warning));
        }
        vec![Change::unseen(&session.folder(), Reason::Failed)]
    })
}

/// The user saved a file in the editor. Unless a command is running there, this costs one look at a folder.
pub fn on_saved(host: &Host, path: &Path) {
    if let Err(error) = store_around(host, path).saved(path, |root| policy_in(host, root)) {
        tracing::warn!("cannot report a save: {error}");
    }
}
