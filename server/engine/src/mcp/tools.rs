//! The model's calls to MCP servers.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session, text};
use tine_tools::mcp::{self, Server};
use tine_tools::{Effect, Workspace};

use super::{announce, named, servers};
use crate::Turn;
use crate::tools::{Done, Listing, Tool, ToolCall, spec};

const MAX_LISTING_BYTES: usize = 50_000;

/// Any tool of any server, under the name `mcp__SERVER__TOOL`. Each server's note lists its own.
pub(crate) struct ServerTool;

/// It waits for a server that is still connecting.
async fn find(turn: &Turn, name: &str) -> Result<(Arc<Server>, mcp::Tool)> {
    let servers = servers(turn.root());
    turn.unless_cancelled(async { servers.tool(name).await.map_err(Error::failed) }).await
}

#[async_trait]
impl Tool for ServerTool {
    fn name(&self) -> &'static str {
        "mcp__"
    }

    fn answers_to(&self, name: &str) -> bool {
        name.starts_with(self.name())
    }

    fn checks_own_arguments(&self) -> bool {
        true
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        spec(self.name(), "A tool of an MCP server.", json!({}), &[])
    }

    async fn describe(&self, turn: &Turn, name: &str) -> Result<ToolSpec> {
        if turn.workspace()?.policy.hides(name) {
            return Err(Error::usage(format!("There is no tool named {name}.")));
        }
        Ok(find(turn, name).await?.1.spec)
    }

    fn listing(&self, _: &Session) -> Listing {
        Listing::Unlisted
    }

    fn effect(&self, _: &ToolCall, _: &Workspace) -> Effect {
        Effect::Command
    }

    /// A tool that a rule hides is left for that rule to deny.
    async fn check(&self, turn: &Turn, call: &ToolCall) -> Result<()> {
        if !turn.workspace()?.policy.hides(&call.name) {
            find(turn, &call.name).await?;
        }
        Ok(())
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let (server, tool) = find(turn, &call.name).await?;
        turn.unless_cancelled(async { Ok(server.call(&tool, call.input.clone()).await.into()) }).await
    }
}

/// The tools with which the model sees what a server has.
#[derive(PartialEq, Eq)]
pub(crate) enum Browse {
    Tools,
    Resources,
    Resource,
}

#[derive(Deserialize)]
struct ServerArgument {
    server: String,
}

#[derive(Deserialize)]
struct UriArgument {
    uri: String,
}

#[async_trait]
impl Tool for Browse {
    fn name(&self) -> &'static str {
        match self {
            Self::Tools => "ListMcpTools",
            Self::Resources => "ListMcpResourcesTool",
            Self::Resource => "ReadMcpResourceTool",
        }
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let name = self.name();
        let text = json!({ "type": "string" });
        match self {
            Self::Tools => spec(name, "List an MCP server's tools.", json!({ "server": text }), &["server"]),
            Self::Resources => spec(name, "List an MCP server's resources.", json!({ "server": text }), &["server"]),
            Self::Resource => {
                let properties = json!({ "server": text, "uri": text });
                spec(name, "Read a resource of an MCP server.", properties, &["server", "uri"])
            }
        }
    }

    fn listing(&self, session: &Session) -> Listing {
        Listing::on_demand_if(session.config().is_ok_and(|config| !config.mcp_servers.is_empty()))
    }

    /// A resource may be a file that no rule lets the model read, or an address that carries data out.
    fn is_harmless(&self) -> bool {
        *self != Self::Resource
    }

    fn is_parallel(&self, _: &ToolCall, _: &Workspace) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let server = named(turn.root(), &call.arguments::<ServerArgument>()?.server)?;
        turn.unless_cancelled(async {
            match self {
                Self::Tools => list_tools(turn, &server).await,
                Self::Resources => Ok(server.resources().await.into()),
                Self::Resource => Ok(server.read(&call.arguments::<UriArgument>()?.uri).await.into()),
            }
        })
        .await
    }
}

async fn list_tools(turn: &Turn, server: &Server) -> Result<Done> {
    let connected = server.connected().await.map_err(Error::failed)?;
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
