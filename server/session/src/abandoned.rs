//! A turn whose process died. Its last draft is still in the lock file, so what the user has read need not be lost.

use tine_model::Block;
use tine_protocol::ItemKind;
use tine_store::record::{Notice, Record};
use tine_store::{EntryId, TurnLock, Writer};

use crate::owner::Owner;
use crate::turn_lock::{close_turn, interrupted_reply};
use crate::{Result, is_unstored};

const DIED: &str = "Tine ended unexpectedly in the middle of this turn. What it had said is kept, and it can continue.";

/// Stores the answer so far and says what happened, if `lock` was taken over from a turn whose process died.
pub(crate) fn keep_what_is_left(writer: &mut Writer<'_>, lock: &TurnLock) -> Result<()> {
    let state = writer.state().clone();
    let Some(draft) = lock.abandoned() else { return Ok(()) };
    if !state.carried.unfinished {
        return Ok(());
    }
    let answer = draft.items.iter().find(|item| item.kind == ItemKind::Answer && is_unstored(item, &state));
    if let Some(answer) = answer
        && !answer.text.trim().is_empty()
        && let Some(id) = EntryId::of(&answer.id)
    {
        writer.append_as(id, interrupted_reply(&state, vec![Block::text(answer.text.clone())]))?;
    }
    writer.append(Record::Notice(Notice { text: DIED.to_owned(), error: true, ..Notice::default() }))?;
    Ok(())
}

impl Owner {
    /// For a client that only looks at the session. One that starts a turn does the same as it takes the lock.
    pub fn close_abandoned_turn(&mut self) {
        if let Err(error) = self.try_to_close_abandoned_turn() {
            tracing::warn!("cannot close the last turn of session {}: {error}", self.stored.id());
        }
    }

    fn try_to_close_abandoned_turn(&mut self) -> Result<()> {
        let store = &self.host.store;
        if !store.persists() || !store.has_abandoned_turn(self.stored.id())? {
            return Ok(());
        }
        self.stored.write(|writer| {
            let Some(lock) = writer.try_turn()? else { return Ok(()) };
            keep_what_is_left(writer, &lock)?;
            close_turn(writer)
        })
    }
}
