//! The turn lock: taking it, stopping its holder, and handing it on to queued prompts.

use std::collections::HashMap;
use std::time::Duration;

use tine_model::{Block, CallResult, Stop};
use tine_protocol::{ApprovalId, ItemState};
use tine_store::record::{Answer, Record, Reply, ToolResult};
use tine_store::{Draft, State, TurnLock, Writer};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::draft::LiveDraft;
use crate::owner::Owner;
use crate::{Arrival, Error, Event, Pending, Result, Session, abandoned, lock, queue};

/// A turn that ends sooner than this does not watch the store. Closing a watch takes the kernel longer than such a turn.
const WATCH_AFTER: Duration = Duration::from_millis(100);

/// Proof that this process has the turn lock, which is the right to change the conversation.
///
/// Dropping it frees nothing. The engine's supervisor takes every hold, and ends it with [`Hold::release`].
#[derive(Clone)]
pub struct Hold {
    pub session: Session,
    /// Cancelled when any client stops the session, and when the process is closing.
    pub cancel: CancellationToken,
}

/// The mailbox's side of a [`Hold`].
pub(crate) struct LocalTurn {
    pub lock: TurnLock,
    pub cancel: CancellationToken,
    pub draft: LiveDraft,
    /// Where the answer to each open question goes.
    pub askers: HashMap<ApprovalId, oneshot::Sender<Answer>>,
}

/// The user's presses of Stop.
pub(crate) struct Stops {
    /// Cancelled, and replaced, at each.
    pub next: CancellationToken,
    pub last: Arrival,
}

impl Session {
    /// A token that any Stop cancels which arrives, or has arrived, after the request that is being handled.
    pub fn stop_token(&self) -> CancellationToken {
        let arrival = Arrival::current();
        let stops = lock(&self.shared.stops);
        let token = stops.next.child_token();
        if stops.last > arrival {
            token.cancel();
        }
        token
    }

    /// Tries the turn lock and runs `then`, which learns whether it was free, as one step. What `then` appends is on
    /// disk before the result is given. `cancel` comes from [`Session::stop_token`].
    pub fn try_hold(
        &self,
        cancel: CancellationToken,
        then: impl FnOnce(&mut Writer<'_>, bool) -> Result<()> + Send + 'static,
    ) -> Pending<Option<Hold>> {
        let session = self.clone();
        let runtime = tokio::runtime::Handle::current();
        self.shared.mailbox.send(move |owner| {
            let held_here = owner.local_turn.is_some();
            let tip = owner.stored.tip();
            let lock = owner.stored.write(|writer| {
                let lock = if held_here { None } else { writer.try_turn()? };
                if let Some(lock) = &lock {
                    abandoned::keep_what_is_left(writer, lock)?;
                    close_turn(writer)?;
                }
                then(writer, lock.is_some())?;
                Ok::<_, Error>(lock)
            })?;
            if owner.stored.tip() != tip {
                owner.stored.sync()?;
            }
            let Some(lock) = lock else { return Ok(None) };
            owner.begin_turn(lock, cancel.clone());
            runtime.spawn(watch_soon(session.downgrade()));
            Ok(Some(Hold { session, cancel }))
        })
    }

    /// Stops the running turn, whichever process runs it. Queued prompts then wait for the user.
    ///
    /// A turn of this process stops at once, even if the mailbox is held up or the disk is full.
    pub fn cancel(&self) -> impl Future<Output = Result<()>> + use<> {
        let runs_here = self.view().runs_here;
        // This is sent first, so that it is in the mailbox before the stopped turn can hand its lock on.
        let stored = self.shared.mailbox.send(Owner::record_stop);
        let stops = Stops { next: self.host().closing.child_token(), last: Arrival::current() };
        std::mem::replace(&mut *lock(&self.shared.stops), stops).next.cancel();
        async move { if runs_here { Ok(()) } else { stored.await } }
    }
}

impl Hold {
    /// Closes what the turn left open and frees the lock. If prompts were queued meanwhile, they join the conversation
    /// instead, and the lock passes to the hold that is returned, whose turn answers them.
    pub fn release(self) -> Pending<Option<Self>> {
        let session = self.session.clone();
        self.session.shared.mailbox.send(move |owner| {
            let Some(LocalTurn { lock, .. }) = owner.local_turn.take() else { return Ok(None) };
            owner.draft = None;
            owner.events.push(Event::DraftChanged);
            let closing = owner.host.closing.is_cancelled();
            // The turn lock goes while the log is locked, so that no prompt is queued behind a turn that has ended.
            let kept = owner.stored.write(move |writer| {
                close_turn(writer)?;
                let goes_on = !closing && queue::deliver(writer)?;
                Ok::<_, Error>(goes_on.then_some(lock))
            })?;
            let Some(lock) = kept else { return Ok(None) };
            let cancel = session.stop_token();
            owner.begin_turn(lock, cancel.clone());
            Ok(Some(Self { session, cancel }))
        })
    }
}

impl Owner {
    fn begin_turn(&mut self, lock: TurnLock, cancel: CancellationToken) {
        // A cancel that is only now being read was meant for an earlier turn.
        self.take_news();
        let mut draft = LiveDraft::default();
        // Other processes may still be reading the draft of the turn that had this lock before.
        draft.change_now(|_| {});
        self.local_turn = Some(LocalTurn { lock, cancel, draft, askers: HashMap::new() });
        self.draft = Some(Draft::default());
        self.events.push(Event::DraftChanged);
    }

    fn record_stop(&mut self) -> Result<()> {
        if self.local_turn.is_some() {
            return self.stored.write(queue::hold_all).inspect_err(|error| {
                tracing::warn!("cannot hold the queued prompts: {error}");
            });
        }
        self.refresh()?;
        if self.draft.is_none() {
            return Ok(());
        }
        self.stored.write(|writer| {
            queue::hold_all(writer)?;
            writer.append(Record::Cancel)?;
            Ok(())
        })
    }
}

/// Another process may queue a prompt, answer or cancel, so a turn has to notice what others write.
async fn watch_soon(session: crate::WeakSession) {
    tokio::time::sleep(WATCH_AFTER).await;
    let Some(session) = session.upgrade() else { return };
    session.shared.mailbox.post(|owner| {
        if let Err(error) = owner.host.watch() {
            tracing::warn!("{error}");
        }
        owner.wake();
    });
}

/// Closes what a stopped or killed turn left open. A call with no result is never run again.
pub(crate) fn close_turn(writer: &mut Writer<'_>) -> Result<()> {
    let state = writer.state().clone();
    for (item, call) in state.open_calls() {
        let text = tine_context::INTERRUPTED.to_owned();
        let output = CallResult { call: call.id.clone(), text, images: Vec::new(), is_error: true };
        let result = ToolResult { item, output, state: ItemState::Interrupted, ..Default::default() };
        writer.append(Record::Result(result))?;
    }
    // The last request may have been sent, so what comes next goes in a message of its own and only extends it.
    let is_note = |record: &Record| matches!(record, Record::Note(_) | Record::Compaction(_));
    let last = writer.state().live.iter().rfind(|entry| !is_note(&entry.record));
    let unanswered = last.is_some_and(|entry| !matches!(entry.record, Record::Reply(_)));
    if state.carried.unfinished && unanswered {
        writer.append(interrupted_reply(&state, Vec::new()))?;
    }
    Ok(())
}

pub(crate) fn interrupted_reply(state: &State, blocks: Vec<Block>) -> Record {
    let model = state.facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
    Record::Reply(Reply::new(model, tine_model::Reply { blocks, usage: None, stop: Stop::Interrupted }))
}
