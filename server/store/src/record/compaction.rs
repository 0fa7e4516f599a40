//! The records that shrink the context.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tine_protocol::{GrowthPoint, ItemId, Todo};

use super::{Facts, Held, Note, Prompt, Setup, ToolResult, is_default};
use crate::EntryId;

/// What is sent in place of a tool's output. It is whole in itself, so that resuming need not read that output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stub {
    pub entry: EntryId,
    pub result: ToolResult,
}

/// From here on the context is `before`, this record, then `after`. It restates all else that resuming needs.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub automatic: bool,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub summary: String,
    /// What the user typed in the summarized part.
    pub typed: Vec<Typed>,
    /// Memory files, pins, files, skills, the plan and the todo list.
    pub notes: Vec<Note>,
    /// Lines for the receipt: what came back, and what did not fit.
    pub receipt: Vec<String>,
    pub before: Vec<EntryId>,
    pub after: Vec<EntryId>,
    /// Those of `before` and `after` that are stubbed.
    pub stubs: Vec<Stub>,
    /// The last of them that came from another model, and the last whose images the endpoint refused.
    pub last_foreign: Option<EntryId>,
    pub last_imageless: Option<EntryId>,
    pub facts: Facts,
    #[serde(rename = "standing")]
    pub carried: Carried,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typed {
    pub item: ItemId,
    pub text: String,
}

/// The time from a reply to the next request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    /// The number of the prompt that the request was for.
    pub prompt: u32,
    pub millis: i64,
}

/// The state of a conversation apart from its messages. A rewind takes it back.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Carried {
    pub setup: Arc<Setup>,
    pub prompts: u32,
    /// The starts of the first and the last prompt.
    pub first_prompt: String,
    pub last_prompt: String,
    /// When the model last answered, in milliseconds since 1970.
    pub last_reply: i64,
    /// The latest pauses between requests that outlasted five minutes, oldest first.
    pub pauses: Vec<Pause>,
    /// The provider was last asked to keep the context cached for an hour.
    pub cached_for_an_hour: bool,
    /// The last turn has not reached its final answer.
    pub unfinished: bool,
    pub queue: Vec<(EntryId, Prompt)>,
    /// The queued prompts that are not to be sent yet.
    pub held: BTreeMap<EntryId, Held>,
    pub todos: Vec<Todo>,
    pub plan: Option<String>,
    pub pins: BTreeSet<ItemId>,
    pub dropped: BTreeSet<ItemId>,
    /// Summaries that the user has reworded.
    pub summaries: BTreeMap<EntryId, String>,
    /// Compactions that were undone.
    pub undone: BTreeSet<EntryId>,
    /// Files that tools changed and files that they read or wrote, the latest last.
    pub changed: Vec<PathBuf>,
    pub touched: Vec<PathBuf>,
    /// The tokens that this model reports for each that Tine estimates.
    pub scale: Option<f64>,
    pub growth: Vec<GrowthPoint>,
}
