//! A session's changes as an editor shows them in the files themselves.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Action, SessionId};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewParams {
    pub session_id: SessionId,
    /// The files on screen, for which marks are wanted.
    pub paths: Option<Vec<PathBuf>>,
}

/// The changes that the user has neither kept nor reverted, and their comments. Unsaved typing is taken into account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Such as `2 files changed, 1 comment`. Empty when there is nothing to show.
    pub title: String,
    pub files: Vec<ReviewFile>,
    /// Those that go with the next prompt.
    pub comments: Vec<ReviewComment>,
    /// `keepAll` if there are files, and `send` if there are comments.
    pub actions: Vec<Action>,
    /// For each of the `paths` that has any.
    pub marks: Vec<FileMarks>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewFile {
    pub label: String,
    /// Such as `new` or `deleted`. It may be empty.
    pub description: String,
    pub added: u32,
    pub removed: u32,
    /// `open`, `diff`, `keep` and `revert`.
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewComment {
    /// Its place, such as `src/a.rs:12`.
    pub label: String,
    pub text: String,
    /// `remove`.
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileMarks {
    /// As it was asked for.
    pub path: PathBuf,
    pub hunks: Vec<ReviewHunk>,
    pub notes: Vec<LineNote>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewHunk {
    /// From 1. If it adds nothing, this is the line after those that it removed, which may be past the end.
    pub line: u32,
    /// How many lines it has.
    pub added: u32,
    /// The lines that it replaced.
    pub removed: Vec<String>,
    /// Such as `2 of 5`.
    pub label: String,
    /// `keep`, `revert`, `comment`, `diff`, and `previous` and `next` if there are other hunks.
    pub actions: Vec<Action>,
}

/// Text to show above a line: a comment, or an edit that is being made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LineNote {
    /// From 1.
    pub line: u32,
    pub text: String,
    pub actions: Vec<Action>,
}
