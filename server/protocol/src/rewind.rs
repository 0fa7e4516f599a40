//! Checkpoints, and going back to one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{ItemId, SessionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoints {
    pub checkpoints: Vec<Checkpoint>,
}

/// The moment before a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    /// From 1.
    pub number: u32,
    pub item: ItemId,
    pub prompt: String,
    /// Milliseconds since 1970.
    pub time: i64,
    /// What the prompt's turn changed.
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    pub path: PathBuf,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Restore {
    #[default]
    Both,
    Code,
    Conversation,
}

/// What to do with a file that both the session and someone else changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Resolution {
    /// Leave the file as it is. This also keeps a file without a conflict out of the restore.
    #[default]
    Mine,
    Checkpoint,
    /// Merge, with conflict markers.
    Markers,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RewindParams {
    pub session_id: SessionId,
    /// Go back to just before this prompt.
    pub to: u32,
    pub restore: Restore,
    pub dry_run: Option<bool>,
    /// By the `path` of a planned file. A conflict with no entry stops the rewind.
    pub resolutions: Option<BTreeMap<PathBuf, Resolution>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RewindPlan {
    pub applied: bool,
    pub files: Vec<PlannedFile>,
    /// What cannot be restored, and other things to know first.
    pub notes: Vec<String>,
    /// The rewound prompt, for the input box.
    pub prompt: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlannedFile {
    /// Relative to the session's folder when inside it.
    pub path: PathBuf,
    pub action: FileAction,
    /// A unified diff from the present to the planned content.
    pub diff: String,
    pub note: Option<String>,
    /// Why it was not done.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileAction {
    #[default]
    Restore,
    Delete,
    /// Takes back the session's lines and keeps later edits.
    Merge,
    Conflict,
    Keep,
    Unrestorable,
}
