//! Finding a session.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Action, ItemId, SessionId, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// This folder.
    #[default]
    Worktree,
    /// This repository, on the git branch that is checked out here.
    Branch,
    /// All worktrees of this repository.
    Repository,
    All,
    Archived,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListParams {
    pub workspace: Option<String>,
    pub scope: Option<Scope>,
    /// Keeps the sessions whose name, title, first prompt or note holds this, in any letter case, archived ones too.
    pub query: Option<String>,
    /// Look for `query` inside the conversations too.
    pub content: Option<bool>,
    /// Include sessions made by `tine -p`.
    pub scripted: Option<bool>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionList {
    /// Newest first, with each branch after its root.
    pub sessions: Vec<SessionRow>,
    /// Present when there are more.
    pub cursor: Option<String>,
    pub scopes: Vec<ScopeChoice>,
    /// Rows to offer beside the sessions, such as an import when there are none.
    pub actions: Vec<Action>,
    /// Logs that could not be read, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScopeChoice {
    pub id: Scope,
    pub label: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionRow {
    pub id: SessionId,
    /// The id that the user chose for it, or that it had in the program it was imported from.
    pub alias: Option<String>,
    pub name: Option<String>,
    /// Its name, else its title, else its first prompt.
    pub label: String,
    /// Age, git branch, size and model on one line.
    pub description: String,
    pub folder: PathBuf,
    /// Milliseconds since 1970.
    pub updated: i64,
    pub git_branch: Option<String>,
    pub bytes: u64,
    pub model: Option<String>,
    pub status: Status,
    pub starred: bool,
    pub archived: bool,
    /// It was made by `tine -p`.
    pub scripted: bool,
    /// The session that it was branched from.
    pub parent: Option<SessionId>,
    /// 0 for a row that stands alone. A deeper row folds under the nearest shallower row before it.
    pub depth: u32,
    pub hit: Option<Hit>,
    /// `open` (take it when the row is picked), `rename`, `star`, `archive` and `delete`, for this row's session.
    pub actions: Vec<Action>,
}

/// Where a search matched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub item: ItemId,
    pub snippet: String,
    /// For the top of the preview.
    pub passage: Passage,
}

/// The lines around a match, as plain text in three parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Passage {
    pub before: String,
    pub matched: String,
    pub after: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// Markdown: the last turns, with time and model.
    pub text: String,
}
