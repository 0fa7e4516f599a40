//! What an entry says. Each kind is described in `docs/log-format.md`.

mod compaction;
mod conversation;
mod facts;
pub mod files;
mod kind;
pub mod review;
pub mod work;

pub use compaction::*;
pub use conversation::*;
pub use facts::*;
pub use kind::Kind;
use serde::{Deserialize, Serialize};
use tine_protocol::{ApprovalId, ChoiceId, ItemId, Todo};

use crate::{EntryId, Link};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Record {
    /// A session with no history begins.
    Start(Box<Facts>),
    /// A session begins. Its parent entry is the last that it shares with another.
    Branch(Box<Facts>),
    /// The session goes on from its parent entry. `left` is where it stood before.
    Rewind {
        facts: Box<Facts>,
        left: Link,
    },
    /// The session is gone. Those of its entries that remain are reached by a branch.
    Deleted,
    Set(Fact),
    Setup(std::sync::Arc<Setup>),
    Prompt(Prompt),
    Note(Note),
    Reply(Reply),
    Result(ToolResult),
    Files(files::Files),
    Kept(review::Kept),
    Notice(Notice),
    Todos(Vec<Todo>),
    Plan(String),
    /// A model call that is not part of the conversation.
    Spend(Spend),
    Queue(Prompt),
    /// Changes a queued prompt's text or, with none, takes it back.
    Requeue {
        entry: EntryId,
        text: Option<String>,
        /// What goes with the new text. Without it, the prompt keeps what it had.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        with: Option<Box<Prompt>>,
    },
    /// Keeps a queued prompt from being sent or, with no reason, lets it go.
    Held {
        entry: EntryId,
        reason: Option<Held>,
    },
    Answer(Answer),
    Cancel,
    Order(Order),
    Pin {
        item: ItemId,
        on: bool,
    },
    Drop {
        item: ItemId,
        on: bool,
    },
    Stub(Vec<Stub>),
    Compaction(Box<Compaction>),
    /// The user's wording of a compaction's summary.
    Summary {
        entry: EntryId,
        text: String,
    },
    Uncompact {
        entry: EntryId,
    },
    /// The endpoint refused something in the history so far, which is no longer sent.
    Refused(Refused),
    /// A request had too many bytes, so the images of this entry and of all before it are no longer sent.
    Shed {
        entry: EntryId,
    },
    /// From a newer version. It stays in the log and is passed over.
    #[serde(skip)]
    Unknown,
}

/// Why a queued prompt is not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Held {
    /// The user is editing it.
    Editing,
    /// The user is editing a prompt that comes before it.
    Behind,
    /// Its turn was stopped or failed, so only the user sends it.
    #[serde(other)]
    Stopped,
}

/// The user's answer to an approval.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub approval: ApprovalId,
    pub choice: ChoiceId,
    pub text: Option<String>,
    /// The proposed file, as the user changed it.
    pub edited: Option<String>,
    /// The options of a multiple choice that were ticked by then. The process that asked fills them in.
    #[serde(skip)]
    pub picked: Vec<ChoiceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refused {
    Thinking,
    Images,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the user asks of the processes that work in a session. Only those that run when it is appended obey it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    /// Stop the turn and every task, and take the session out of the background.
    Stop,
    /// Stop the task that this call started.
    StopTask(ItemId),
    /// Stop waiting for this call's command, and let it run on.
    SendToBackground(ItemId),
    /// Go on with the session when the window closes.
    RunOn,
    /// From a newer version.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}
