//! The turn lock: taking it, stopping its holder, and handing it on to queued prompts.

use std::sync::Arc;
use std::time::Duration;

use tine_model::{CallResult, Stop};
use tine_protocol::ItemState;
use tine_store::record::{Prompt, Record, Reply, ToolResult};
use tine_store::{Draft, TurnLock, Writer};
use tokio_util::sync::CancellationToken;

use super::{Holding, Inner, queue};
use crate::{Error, Result, Session};

/// A turn that ends sooner than this never pays for watching the store.
const WATCH_AFTER: Duration = Duration::from_millis(100);

/// The right to change a session's conversation. When it is dropped, prompts that were queued meanwhile start a turn.
pub struct Hold {
    pub session: Arc<Session>,
    /// Cancelled when any client stops the session, and when the process is closing.
    pub cancel: CancellationToken,
}

impl Session {
    /// Takes the turn lock, or fails with [`Error::Busy`].
    pub fn hold(self: &Arc<Self>) -> Result<Hold> {
        self.hold_and(|_, _| Ok(()))?.ok_or(Error::Busy)
    }

    /// Tries the turn lock and runs `then`, which learns whether it was had, as one step.
    pub fn hold_and(self: &Arc<Self>, then: impl FnOnce(&mut Writer<'_>, bool) -> Result<()>) -> Result<Option<Hold>> {
        let mut inner = self.inner();
        let free = inner.holding.is_none();
        let lock = inner.stored.write(|writer| {
            let lock = if free { writer.try_turn()? } else { None };
            if lock.is_some() {
                close_turn(writer)?;
            }
            then(writer, lock.is_some())?;
            Ok::<_, Error>(lock)
        });
        // A cancel that is only now being read was meant for an earlier turn.
        let hold = match lock {
            Ok(Some(lock)) => {
                inner.draft = Some(Draft::default());
                self.publish(&mut inner);
                return Ok(Some(self.begin(&mut inner, lock)));
            }
            Ok(None) => Ok(None),
            Err(error) => Err(error),
        };
        self.publish(&mut inner);
        hold
    }

    fn begin(self: &Arc<Self>, inner: &mut Inner, lock: TurnLock) -> Hold {
        let cancel = self.agent.closing.child_token();
        let (answers, batch) = Default::default();
        inner.holding = Some(Holding { lock, cancel: cancel.clone(), answers, batch });
        let session = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(WATCH_AFTER).await;
            if let Some(session) = session.upgrade() {
                session.agent.watch().unwrap_or_else(|error| tracing::warn!("{error}"));
                session.wake();
            }
        });
        Hold { session: self.clone(), cancel }
    }

    /// Stops the running turn, whichever process runs it. Queued prompts then wait for the user.
    pub fn cancel(self: &Arc<Self>) -> Result<()> {
        if self.is_held_here() {
            // The queue stops first, or the turn's end would send it. The turn must stop even when the disk is full.
            self.stop_queue().unwrap_or_else(|error| tracing::warn!("cannot hold the queued prompts: {error}"));
            if let Some(turn) = self.turn_here() {
                turn.cancel();
            }
            return Ok(());
        }
        self.refresh()?;
        if self.inner().draft.is_some() {
            self.stop_queue()?;
            self.append(Record::Cancel)?;
        }
        Ok(())
    }

    /// What stops the turn that this process runs, if it runs one.
    pub(super) fn turn_here(&self) -> Option<CancellationToken> {
        self.inner().holding.as_ref().map(|holding| holding.cancel.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let session = &self.session;
        let mut inner = session.inner();
        let Some(Holding { lock, .. }) = inner.holding.take() else { return };
        let closing = session.agent.closing.is_cancelled();
        // The lock goes while the log is locked, so that no prompt is queued behind a turn that has already ended.
        let next = inner.stored.write(move |writer| {
            close_turn(writer)?;
            Ok::<_, Error>((!closing && queue::deliver(writer)?).then_some(lock))
        });
        let next = next.inspect_err(|error| tracing::debug!("cannot end the turn: {error}")).ok().flatten();
        inner.draft = next.is_some().then(Draft::default);
        session.publish(&mut inner);
        let next = next.map(|lock| session.begin(&mut inner, lock));
        drop(inner);
        if let Some(hold) = next {
            session.redraw_draft(true, |_| {});
            hold.run_turn();
        }
    }
}

pub(super) fn add_prompt(writer: &mut Writer<'_>, prompt: Prompt) -> Result<()> {
    let number = writer.state().standing.prompts.saturating_add(1);
    writer.append(Record::Prompt(Prompt { number, ..prompt }))?;
    Ok(())
}

/// Closes what a stopped or killed turn left open. A call with no result is never run again.
fn close_turn(writer: &mut Writer<'_>) -> Result<()> {
    let state = writer.state().clone();
    for (item, call) in state.open_calls() {
        let text = tine_context::INTERRUPTED.to_owned();
        let output = CallResult { call: call.id.clone(), text, images: Vec::new(), is_error: true };
        writer.append(Record::Result(ToolResult {
            item,
            output,
            state: ItemState::Interrupted,
            ..Default::default()
        }))?;
    }
    // The last request may have been sent, so what comes next goes in a message of its own and only extends it.
    let last =
        writer.state().live.iter().rfind(|entry| !matches!(entry.record, Record::Note(_) | Record::Compaction(_)));
    if state.standing.unfinished && last.is_some_and(|entry| !matches!(entry.record, Record::Reply(_))) {
        let message = tine_model::Reply { blocks: Vec::new(), usage: None, stop: Stop::Interrupted };
        let model = state.facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
        writer.append(Record::Reply(Reply::new(model, message)))?;
    }
    Ok(())
}
