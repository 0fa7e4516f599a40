//! `TaskOutput` and `TaskStop`, for background commands and subagents alike.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session};
use tine_tools::{Effect, Workspace};

use super::{Task, Work, find, list};
use crate::Turn;
use crate::tools::{Done, Tool, ToolCall, spec};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const MAX_WAIT: Duration = Duration::from_secs(600);

#[derive(PartialEq, Eq)]
pub(crate) enum TaskTool {
    Output,
    Stop,
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "bash_id", alias = "shell_id")]
    task_id: String,
    block: Option<bool>,
    /// In milliseconds.
    timeout: Option<u64>,
}

impl TaskTool {
    /// The name that Claude Code had for it.
    fn old_name(&self) -> &'static str {
        match self {
            Self::Output => "BashOutput",
            Self::Stop => "KillShell",
        }
    }

    fn wait(&self, call: &ToolCall, arguments: &Arguments) -> Duration {
        if *self == Self::Stop {
            return DEFAULT_WAIT;
        }
        // Under its old name the tool did not wait.
        if !arguments.block.unwrap_or(call.name == self.name()) {
            return Duration::ZERO;
        }
        arguments.timeout.map_or(DEFAULT_WAIT, Duration::from_millis).min(MAX_WAIT)
    }
}

#[async_trait]
impl Tool for TaskTool {
    fn name(&self) -> &'static str {
        match self {
            Self::Output => "TaskOutput",
            Self::Stop => "TaskStop",
        }
    }

    fn answers_to(&self, name: &str) -> bool {
        name == self.name() || name == self.old_name()
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let id = json!({ "type": "string" });
        match self {
            Self::Output => {
                let about = "Get a job's state and new output.";
                let properties = json!({
                    "task_id": id,
                    "block": { "type": "boolean", "description": "Wait for it to end; default true" },
                    "timeout": { "type": "integer", "description": "Milliseconds to wait; default 30000" },
                });
                spec(self.name(), about, properties, &["task_id"])
            }
            Self::Stop => spec(self.name(), "Stop a job.", json!({ "task_id": id }), &["task_id"]),
        }
    }

    fn is_harmless(&self) -> bool {
        true
    }

    /// What a command writes while it is waited for belongs in the checkpoints.
    fn effect(&self, _: &ToolCall, _: &Workspace) -> Effect {
        Effect::Command
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let arguments: Arguments = call.arguments()?;
        let task = named(turn, &arguments.task_id)?;
        if *self == Self::Stop {
            task.stop.cancel();
        }
        let waited = tokio::time::timeout(self.wait(call, &arguments), task.ended.cancelled());
        let ended = turn.cancel.run_until_cancelled(waited).await.ok_or(Error::Cancelled)?.is_ok();
        task.told.fetch_or(ended, Ordering::Relaxed);
        Ok(Done::ok(match &task.work {
            Work::Subagent { .. } => task.describe(),
            Work::Command { job, environment } => {
                format!("{}: {}\n{}", task.id, task.state(), environment.mask(&job.read())).trim_end().to_owned()
            }
        }))
    }
}

/// A subagent can also reach the tasks of the sessions that it works for.
fn named(turn: &Turn, id: &str) -> Result<Arc<Task>> {
    turn.and_parents().find_map(|turn| find(&turn.session, id)).ok_or_else(|| {
        let known: Vec<_> = list(&turn.session).iter().map(|task| task.id.clone()).collect();
        Error::usage(format!("There is no job {id}; jobs end when Tine does. The jobs now: [{}].", known.join(", ")))
    })
}
