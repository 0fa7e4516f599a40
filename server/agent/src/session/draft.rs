//! The unstored part of a turn: streaming text, live output and pending approvals.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tine_protocol::{AnswerParams, Approval, ApprovalId, Item, ItemId, ItemState};
use tine_store::record::{Answer, Record};
use tine_store::{Draft, EntryId};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::Inner;
use crate::{Error, Result, Session};

/// Text that arrives within this time of the last is sent with the next.
const BATCH: Duration = Duration::from_millis(8);
/// How much of a running command's output is shown.
const LIVE_OUTPUT: usize = 8_000;

#[derive(Default)]
pub(super) struct Batch {
    sent: Option<Instant>,
    pending: bool,
}

impl Session {
    pub(super) fn redraw_draft(self: &Arc<Self>, at_once: bool, change: impl FnOnce(&mut Draft)) {
        let mut guard = self.inner();
        let inner = &mut *guard;
        let (Some(holding), Some(draft)) = (&mut inner.holding, &mut inner.draft) else { return };
        change(draft);
        let wait = holding.batch.sent.map_or(Duration::ZERO, |sent| BATCH.saturating_sub(sent.elapsed()));
        if at_once || wait.is_zero() {
            self.send_draft(inner);
        } else if !std::mem::replace(&mut holding.batch.pending, true) {
            let session = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(wait).await;
                session.send_draft(&mut session.inner());
            });
        }
    }

    fn send_draft(&self, inner: &mut Inner) {
        let (Some(holding), Some(draft)) = (&mut inner.holding, &mut inner.draft) else { return };
        holding.batch = Batch { sent: Some(Instant::now()), pending: false };
        let is_open = super::items::open_test(inner.stored.state());
        draft.items.retain(is_open);
        holding.lock.publish(draft).unwrap_or_else(|error| tracing::debug!("other processes miss a draft: {error}"));
        self.publish(inner);
    }

    /// Adds to the text of a streaming answer or a running tool. `new` makes the item the first time.
    pub fn stream(self: &Arc<Self>, id: &ItemId, text: &str, new: impl FnOnce() -> Item) {
        let first = self.inner().draft.as_ref().is_some_and(|draft| draft.items.iter().all(|item| item.id != *id));
        self.redraw_draft(first, |draft| {
            let index = draft.items.iter().position(|item| item.id == *id).unwrap_or_else(|| {
                draft.items.push(Item { id: id.clone(), state: ItemState::Running, time: crate::text::now(), ..new() });
                draft.items.len() - 1
            });
            let item = &mut draft.items[index];
            item.text.push_str(text);
            if item.kind == tine_protocol::ItemKind::Tool && item.text.len() > 2 * LIVE_OUTPUT {
                item.text.drain(..item.text.ceil_char_boundary(item.text.len() - LIVE_OUTPUT));
            }
            draft.activity.clear();
        });
    }

    /// Takes back what a failed attempt streamed for the reply `id`.
    pub(crate) fn unstream(self: &Arc<Self>, id: EntryId) {
        self.redraw_draft(true, |draft| draft.items.retain(|item| EntryId::of(&item.id) != Some(id)));
    }

    /// Says what the running turn is doing. Empty text says nothing.
    pub fn set_activity(self: &Arc<Self>, activity: impl Into<String>) {
        let activity = activity.into();
        if self.inner().draft.as_ref().is_some_and(|draft| draft.activity != activity) {
            self.redraw_draft(true, |draft| draft.activity = activity);
        }
    }

    /// Asks every client that follows the session, and waits. This process must hold it. The id is filled in.
    pub async fn ask(self: &Arc<Self>, approval: Approval, cancel: &CancellationToken) -> Result<Answer> {
        /// Takes the question down however the wait ends.
        struct Asked<'a>(&'a Arc<Session>, ApprovalId);
        impl Drop for Asked<'_> {
            fn drop(&mut self) {
                self.0.redraw_draft(true, |draft| draft.approvals.retain(|approval| approval.id != self.1));
            }
        }
        let asked = Asked(self, ApprovalId(EntryId::random().to_string()));
        let (sender, receiver) = oneshot::channel();
        self.inner().holding.as_mut().ok_or(Error::Cancelled)?.answers.insert(asked.1.clone(), sender);
        self.redraw_draft(true, |draft| draft.approvals.push(Approval { id: asked.1.clone(), ..approval }));
        cancel.run_until_cancelled(receiver).await.and_then(Result::ok).ok_or(Error::Cancelled)
    }

    /// Answers a pending approval, whichever process asked.
    pub fn answer(self: &Arc<Self>, params: AnswerParams) -> Result<()> {
        self.refresh()?;
        let approvals = self.inner().draft.as_ref().map(|draft| draft.approvals.clone()).unwrap_or_default();
        let approval = approvals.iter().find(|approval| approval.id == params.approval_id);
        let approval =
            approval.ok_or_else(|| Error::failed("That question has been answered, or its turn has ended."))?;
        if approval.choices.iter().all(|choice| choice.id != params.choice) {
            let ids: Vec<_> = approval.choices.iter().map(|choice| &*choice.id).collect();
            return Err(Error::usage(format!(
                "`{}` is not a choice here. Use one of: {}.",
                params.choice,
                ids.join(", ")
            )));
        }
        let answer = Answer { approval: params.approval_id, choice: params.choice, text: params.text };
        crate::turn::check_answer(&answer)?;
        self.append(Record::Answer(answer)).map(drop)
    }
}
