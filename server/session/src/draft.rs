//! The part of a running turn that is not stored: streaming text, live output, its activity and its questions.

use std::time::{Duration, Instant};

use tine_protocol::{Item, ItemKind, ItemState};
use tine_store::{Draft, EntryId, State};

use crate::owner::Owner;
use crate::{Session, text};

/// Text that arrives within this time of the last is sent with the next.
const BATCH: Duration = Duration::from_millis(8);
/// How much of a running command's output is shown.
const LIVE_OUTPUT: usize = 8_000;

/// The draft of a turn that this process runs, with the changes that are not yet sent.
#[derive(Default)]
pub(crate) struct LiveDraft {
    draft: Draft,
    last_sent: Option<Instant>,
    /// When the unsent changes must go out, if there are any.
    due: Option<Instant>,
}

impl LiveDraft {
    pub fn change_now(&mut self, change: impl FnOnce(&mut Draft)) {
        change(&mut self.draft);
        self.due = Some(Instant::now());
    }

    fn add_text(&mut self, piece: Item) {
        self.draft.activity.clear();
        let Some(item) = self.draft.items.iter_mut().find(|item| item.id == piece.id) else {
            return self.change_now(|draft| {
                draft.items.push(Item { state: ItemState::Running, time: text::now(), ..piece });
            });
        };
        item.text.push_str(&piece.text);
        if item.kind == ItemKind::Tool && item.text.len() > 2 * LIVE_OUTPUT {
            item.text.drain(..item.text.ceil_char_boundary(item.text.len() - LIVE_OUTPUT));
        }
        let next_batch = self.last_sent.map_or_else(Instant::now, |sent| sent + BATCH);
        self.due.get_or_insert(next_batch);
    }
}

/// Whether a drafted item has yet to be stored.
pub fn is_unstored(item: &Item, state: &State) -> bool {
    if item.kind == ItemKind::Tool {
        return state.open_calls().iter().any(|(open, _)| *open == item.id);
    }
    let entry = EntryId::of(&item.id);
    state.live.iter().rev().all(|stored| Some(stored.id()) != entry)
}

impl Owner {
    pub fn draft_due(&self) -> Option<Instant> {
        self.local_turn.as_ref()?.draft.due
    }

    pub fn send_draft_if_due(&mut self) {
        let Some(turn) = &mut self.local_turn else { return };
        let live = &mut turn.draft;
        if live.due.take_if(|due| *due <= Instant::now()).is_none() {
            return;
        }
        live.last_sent = Some(Instant::now());
        live.draft.items.retain(|item| is_unstored(item, self.stored.state()));
        if let Err(error) = turn.lock.publish(&live.draft) {
            tracing::debug!("other processes miss a draft: {error}");
        }
        let draft = live.draft.clone();
        self.show_draft(Some(draft));
    }
}

impl Session {
    /// It does nothing unless this process runs a turn.
    pub(crate) fn change_draft(&self, change: impl FnOnce(&mut LiveDraft) + Send + 'static) {
        self.shared.mailbox.post(|owner| {
            if let Some(turn) = &mut owner.local_turn {
                change(&mut turn.draft);
            }
        });
    }

    /// Adds the text of `piece` to the streaming answer or running call with its id. The first piece starts that item.
    pub fn stream(&self, piece: Item) {
        self.change_draft(|live| live.add_text(piece));
    }

    /// Shows an item that changes as a whole, in place of any with its id.
    pub fn show(&self, item: Item) {
        self.change_draft(|live| match live.draft.items.iter().position(|shown| shown.id == item.id) {
            Some(index) if live.draft.items[index] == item => {}
            Some(index) => live.change_now(|draft| draft.items[index] = item),
            None => live.change_now(|draft| draft.items.push(item)),
        });
    }

    /// Takes back what a failed attempt streamed for the reply `id`.
    pub fn unstream(&self, id: EntryId) {
        self.change_draft(move |live| {
            live.change_now(|draft| draft.items.retain(|item| EntryId::of(&item.id) != Some(id)));
        });
    }

    /// Says what the running turn is doing. Empty text says nothing.
    pub fn set_activity(&self, activity: impl Into<String>) {
        let activity = activity.into();
        self.change_draft(|live| {
            if live.draft.activity != activity {
                live.change_now(|draft| draft.activity = activity);
            }
        });
    }
}
