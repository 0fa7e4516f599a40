//! What the user has said of a session's changes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tine_protocol::SessionId;

use super::is_default;
use crate::EntryId;

/// The user has accepted changes, so they are no longer shown in the files.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    /// The last `files` entry that the user saw. What came later is not kept.
    pub after: EntryId,
    /// From the session's folder. Without it, all files are kept.
    pub path: Option<PathBuf>,
    /// Counted from 0 in the file as `after` left it. Without them, the whole file is kept.
    pub hunks: Option<Vec<u32>>,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reviewing {
    /// Those that wait for the next prompt.
    pub comments: Vec<Comment>,
    /// The branches that `/edit-here` made. Their changes are reviewed along with this session's.
    pub edits: Vec<InlineEdit>,
    /// This session is such a branch, so its parent's changes are not reviewed in it.
    pub is_inline_edit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: EntryId,
    /// From the session's folder.
    pub path: PathBuf,
    /// From 1, when the comment was made.
    pub line: u32,
    /// The lines that it is about, by which it is found again.
    pub quote: Vec<String>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InlineEdit {
    pub branch: SessionId,
    /// From the session's folder.
    pub path: PathBuf,
    pub line: u32,
    pub request: String,
}
