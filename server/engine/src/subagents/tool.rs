//! The `Agent` tool.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session};
use tine_tools::Workspace;

use super::delegate::{Assignment, delegate};
use crate::Turn;
use crate::tools::{Done, Tool, ToolCall, spec};

pub(crate) struct AgentTool;

#[derive(Deserialize)]
struct Arguments {
    description: Option<String>,
    prompt: String,
    subagent_type: Option<String>,
    model: Option<String>,
    run_in_background: Option<bool>,
    isolation: Option<String>,
}

#[async_trait]
impl Tool for AgentTool {
    fn name(&self) -> &'static str {
        "Agent"
    }

    fn answers_to(&self, name: &str) -> bool {
        matches!(name, "Agent" | "Task")
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Hand a wide search or independent work to a subagent, which sees only the prompt. It returns a \
                     report; calls in one reply run in parallel.";
        let field = |kind, about| json!({ "type": kind, "description": about });
        let properties = json!({
            "description": field("string", "The task in a few words"),
            "prompt": { "type": "string" },
            "subagent_type": field("string", "general-purpose (default), or the read-only Explore or Plan"),
            "model": field("string", "sonnet, opus or haiku; default yours"),
            "run_in_background": field("boolean", "Return at once; you get the report when it ends"),
        });
        spec(self.name(), about, properties, &["description", "prompt"])
    }

    fn is_harmless(&self) -> bool {
        true
    }

    fn is_parallel(&self, _: &ToolCall, _: &Workspace) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let arguments: Arguments = call.arguments()?;
        let worktree = match arguments.isolation.as_deref() {
            None | Some("") => false,
            Some("worktree") => true,
            Some(_) => return Err(Error::usage("The only `isolation` is `worktree`.")),
        };
        let assignment = Assignment {
            description: arguments.description.unwrap_or_default(),
            prompt: arguments.prompt,
            kind: arguments.subagent_type,
            model: arguments.model,
            background: arguments.run_in_background.unwrap_or(false),
            worktree,
            ..Assignment::default()
        };
        delegate(turn, call, assignment).await
    }
}
