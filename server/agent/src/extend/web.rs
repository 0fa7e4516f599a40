//! The `WebFetch` tool.

use std::sync::Arc;

use tine_tools::web::{self, Fetch, Fetched};

use crate::turn::{AgentTool, Done, ToolCall, arguments};
use crate::{Error, Result, Turn};

pub const TOOL: AgentTool = AgentTool {
    name: web::NAME,
    spec: web::spec,
    deferred: false,
    parallel: true,
    harmless: false,
    run: |turn, call| Box::pin(fetch(turn, call)),
};

pub fn check(call: &ToolCall) -> Result<()> {
    if call.name == web::NAME {
        arguments::<Fetch>(call)?.address().map_err(Error::usage)?;
    }
    Ok(())
}

async fn fetch(turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    let fetch: Fetch = arguments(call)?;
    Ok(match turn.cancel.run_until_cancelled(fetch.run()).await.ok_or(Error::Cancelled)? {
        Ok(Fetched::Page(text)) => Done::ok(turn.tools()?.environment.mask(&text)),
        // As a call of its own, the new host passes rules, hooks and the user like any other.
        Ok(Fetched::Moved(url)) => Done::ok(format!("The page redirects to another host. To follow, fetch {url}")),
        Err(error) => Done::error(error),
    })
}
