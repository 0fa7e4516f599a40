//! What runs or waits: the tasks of one session, and the sessions of a project.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Action, ItemId, SessionId, Status};

/// A command or subagent that runs on after its call has returned, or a command that could.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// The call that started it. Draw that item with this state, label and these actions.
    pub item: ItemId,
    /// The command, or what the subagent was asked to do.
    pub title: String,
    pub state: TaskStatus,
    /// Its state in a few words, such as `exited with code 3`. Empty in the foreground.
    pub label: String,
    /// `background` in the foreground, and `stop` while it is running.
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TaskStatus {
    /// The turn still waits for it.
    Foreground,
    /// In the background.
    Running,
    #[default]
    Done,
    Failed,
    Stopped,
}

/// All that runs or waits in the workspace, in any process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    /// For a status line, such as `1 waiting, 2 running`. Empty when there are no rows. `/running` lists them.
    pub label: String,
    /// Those that wait come first.
    pub rows: Vec<RunningRow>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningRow {
    pub session_id: SessionId,
    pub label: String,
    /// `idle` when only tasks or schedules go on.
    pub status: Status,
    /// What goes on there, on one line.
    pub description: String,
    /// The title of the approval that it waits for.
    pub question: Option<String>,
    /// It goes on when its window closes.
    pub background: bool,
    /// `open` and `stop`. They need no session.
    pub actions: Vec<Action>,
}
