//! The model's calls to MCP servers.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_tools::mcp::{Server, Tool};

use super::{announce, named};
use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Error, Result, Session, Turn, text};

const MAX_LISTING_BYTES: usize = 50_000;

pub const LIST_TOOLS: AgentTool = AgentTool {
    name: "ListMcpTools",
    spec: || {
        spec(LIST_TOOLS.name, "List an MCP server's tools.", json!({ "server": { "type": "string" } }), &["server"])
    },
    deferred: true,
    parallel: true,
    harmless: true,
    run: |turn, call| Box::pin(turn.unless_cancelled(list_tools(turn, call))),
};

pub const LIST_RESOURCES: AgentTool = AgentTool {
    name: "ListMcpResourcesTool",
    spec: || {
        let about = "List an MCP server's resources.";
        spec(LIST_RESOURCES.name, about, json!({ "server": { "type": "string" } }), &["server"])
    },
    deferred: true,
    parallel: true,
    harmless: true,
    run: |turn, call| Box::pin(turn.unless_cancelled(list_resources(turn, call))),
};

/// It is not harmless: a resource may be a file that no rule lets the model read, or an address that carries data out.
pub const READ_RESOURCE: AgentTool = AgentTool {
    name: "ReadMcpResourceTool",
    spec: || {
        let properties = json!({ "server": { "type": "string" }, "uri": { "type": "string" } });
        spec(READ_RESOURCE.name, "Read a resource of an MCP server.", properties, &["server", "uri"])
    },
    deferred: true,
    parallel: true,
    harmless: false,
    run: |turn, call| Box::pin(turn.unless_cancelled(read_resource(turn, call))),
};

/// These tools are listed only where there is a server.
pub fn offers(session: &Session, tool: &str) -> bool {
    ![LIST_TOOLS.name, LIST_RESOURCES.name, READ_RESOURCE.name].contains(&tool)
        || session.config().is_ok_and(|config| !config.mcp_servers.is_empty())
}

fn server(turn: &Turn, call: &ToolCall) -> Result<Arc<Server>> {
    #[derive(Deserialize)]
    struct Arguments {
        server: String,
    }
    named(turn.root(), &arguments::<Arguments>(call)?.server)
}

async fn list_tools(turn: &Turn, call: &ToolCall) -> Result<Done> {
    let connected = server(turn, call)?.connected().await.map_err(Error::failed)?;
    let tools = announce::offered(&turn.session, turn.root(), &connected.catalog)?;
    let mut listing = format!("It has {}.", text::count(tools.len(), "tool"));
    for line in tools.into_iter().map(announce::summary) {
        if listing.len() + line.len() > MAX_LISTING_BYTES {
            listing.push_str("\n[The rest are left out.]");
            break;
        }
        listing.push_str(&format!("\n{line}"));
    }
    Ok(Done::ok(listing))
}

async fn list_resources(turn: &Turn, call: &ToolCall) -> Result<Done> {
    Ok(server(turn, call)?.resources().await.into())
}

async fn read_resource(turn: &Turn, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        uri: String,
    }
    Ok(server(turn, call)?.read(&arguments::<Arguments>(call)?.uri).await.into())
}

/// Waits for a server that is still connecting.
async fn find(turn: &Turn, name: &str) -> Result<(Arc<Server>, Tool)> {
    let workspace = turn.root().workspace();
    turn.unless_cancelled(async { workspace.extend.servers.tool(name).await.map_err(Error::failed) }).await
}

fn is_offered(turn: &Turn, name: &str) -> Result<bool> {
    Ok(name.starts_with("mcp__") && !turn.tools()?.policy.hides(name))
}

/// Fails for an MCP tool that no server offers.
pub async fn check(turn: &Turn, call: &ToolCall) -> Result<()> {
    if is_offered(turn, &call.name)? {
        find(turn, &call.name).await?;
    }
    Ok(())
}

pub async fn call_mcp(turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    let (server, tool) = find(turn, &call.name).await?;
    turn.unless_cancelled(async { Ok(server.call(&tool, call.input.clone()).await.into()) }).await
}

pub async fn describe_mcp(turn: &Arc<Turn>, name: &str) -> Result<Option<ToolSpec>> {
    Ok(if is_offered(turn, name)? { Some(find(turn, name).await?.1.spec) } else { None })
}
