//! `UseTool`: the one fixed tool through which rarely used ones are described and called.
//!
//! A call that passes arguments on becomes a call of the tool that it names. So this runs only for the others.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_model::deferred::{USE_TOOL, passed_on, read_input};
use tine_session::{Error, Result, Session};
use tine_tools::Workspace;

use super::{Done, Listing, Tool, ToolCall, registry, spec};
use crate::Turn;

pub(super) struct UseTool;

#[derive(Deserialize)]
struct Arguments {
    name: String,
}

#[async_trait]
impl Tool for UseTool {
    fn name(&self) -> &'static str {
        USE_TOOL
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Call a tool listed in a message. Omit input to get its definition.";
        // A decoder that obeys the schema could fill an object without properties only with `{}`.
        let input = json!({ "type": "string", "description": "JSON object" });
        spec(USE_TOOL, about, json!({ "name": { "type": "string" }, "input": input }), &["name"])
    }

    fn listing(&self, session: &Session) -> Listing {
        let has_servers = session.config().is_ok_and(|config| !config.mcp_servers.is_empty());
        if has_servers { Listing::Essential } else { Listing::Always }
    }

    fn is_harmless(&self) -> bool {
        true
    }

    fn is_parallel(&self, _: &ToolCall, _: &Workspace) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let Arguments { name } = call.arguments()?;
        let tool = registry::find(&name).ok_or_else(|| Error::usage(format!("There is no tool named {name}.")))?;
        let spec = tool.describe(turn, &name).await?;
        if let Some(Err(why)) = passed_on(&call.input).map(read_input) {
            return Ok(Done::error(format!("{why} The schema of {name}'s input is {}", spec.schema)));
        }
        // The adapters read this JSON back, to load the tool where the API can.
        Ok(Done::ok(json!(spec).to_string()))
    }
}
