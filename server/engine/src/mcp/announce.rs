//! Telling the model what each server offers. It is a note for each, so a late server never changes the tool list.

use std::sync::Arc;

use serde_json::Value;
use tine_model::ToolSpec;
use tine_session::{Result, Session, text};
use tine_store::record::{Note, Topic};
use tine_tools::mcp::{Catalog, State};

use super::{is_denied, servers, usable};
use crate::Turn;
use crate::tools::{registry, workspace};
use crate::turn::setup::{tell_changed, warn_once};

/// A longer list of one server's tools is sent as names alone.
const MAX_LIST_BYTES: usize = 8_000;
const SUMMARY_CHARACTERS: usize = 160;

/// The notes for `session` on the servers of `root`, which it may be a subagent of.
pub(super) fn notes(session: &Session, root: &Session) -> Result<Vec<Note>> {
    let config = root.config()?;
    if config.mcp_servers.is_empty() {
        return Ok(Vec::new());
    }
    let (running, policy, state) = (servers(root).all(), workspace::of_session(root)?.policy, session.state());
    let mut notes = Vec::new();
    for name in config.mcp_servers.iter().map(|server| &server.name).filter(|name| !is_denied(&policy, name)) {
        let server = running.iter().find(|server| server.name() == name);
        let text = match (server.map_or(State::Connecting, |server| server.state()), state.told(Topic::McpTools, name))
        {
            (State::Connected(server), _) => describe(name, &server.catalog, &offered(session, root, &server.catalog)?),
            // A resumed session goes on with what it knew, since a call waits for its server.
            (State::Connecting, Some(told)) => told.text.clone(),
            (State::Connecting, None) => format!(
                "The MCP server {name} is still connecting. If it may help, call ListMcpTools through UseTool with \
                 {{\"server\":{}}}, which waits for it.",
                Value::from(&**name)
            ),
            (State::Failed(_), _) => format!("The MCP server {name} has failed. The user can see why with /mcp."),
            _ => format!("The MCP server {name} cannot be used until the user logs in with /mcp."),
        };
        notes.push(Note::new(Topic::McpTools, name, text));
    }
    Ok(notes)
}

/// The tools that no rule hides, and that a subagent's own list allows.
pub(super) fn offered<'a>(session: &Session, root: &Session, catalog: &'a Catalog) -> Result<Vec<&'a ToolSpec>> {
    let (policy, specs) = (workspace::of_session(root)?.policy, catalog.tools.iter().map(|tool| &tool.spec));
    Ok(specs.filter(|spec| !policy.hides(&spec.name) && registry::is_offered(session, &spec.name)).collect())
}

fn describe(name: &str, catalog: &Catalog, tools: &[&ToolSpec]) -> String {
    let mut list: String = tools.iter().map(|spec| format!("\n{}", summary(spec))).collect();
    if list.len() > MAX_LIST_BYTES {
        let names = tools.iter().map(|spec| &*spec.name).collect::<Vec<_>>().join(", ");
        list = format!(" {}\nListMcpTools says what each does.", text::line(&names, MAX_LIST_BYTES));
    }
    let mut text = match tools {
        [] => format!("The MCP server {name} has no tools for you."),
        _ => format!("Tools of the MCP server {name}, through UseTool:{list}"),
    };
    if catalog.has_resources {
        text.push_str("\nIt has resources: see ListMcpResourcesTool.");
    }
    if let Some(instructions) = &catalog.instructions {
        text.push_str(&format!("\nThe server, not the user, says:\n{instructions}"));
    }
    text
}

/// Such as `- mcp__db__query(sql: string, limit?: integer): Run a query.`
pub(super) fn summary(spec: &ToolSpec) -> String {
    let required = spec.schema["required"].as_array();
    let argument = |(name, schema): (&String, &Value)| {
        let optional = if required.is_some_and(|required| required.iter().any(|one| one == name)) { "" } else { "?" };
        let choices =
            schema["enum"].as_array().map(|all| all.iter().map(Value::to_string).collect::<Vec<_>>().join("|"));
        let kind = choices.filter(|choices| choices.len() <= SUMMARY_CHARACTERS);
        format!("{name}{optional}: {}", kind.as_deref().or(schema["type"].as_str()).unwrap_or("any"))
    };
    let arguments: Vec<_> = spec.schema["properties"].as_object().into_iter().flatten().map(argument).collect();
    format!("- {}({}): {}", spec.name, arguments.join(", "), text::line(&spec.description, SUMMARY_CHARACTERS))
}

/// Appends a note on each server that has connected, changed, failed or gone.
pub async fn tell_model(turn: &Turn) -> Result<()> {
    let (mut notes, state) = (notes(&turn.session, turn.root())?, turn.session.state());
    for told in state.notes().filter(|note| note.topic == Topic::McpTools) {
        if notes.iter().all(|note| note.label != told.label) {
            let gone = format!("The MCP server {} is no longer available.", told.label);
            notes.push(Note::new(Topic::McpTools, &told.label, gone));
        }
    }
    if notes.is_empty() { Ok(()) } else { tell_changed(&turn.session, notes).await }
}

/// Says once why a server cannot be used.
pub async fn tell_user(turn: &Turn) -> Result<()> {
    let warning = |server: Arc<tine_tools::mcp::Server>| {
        let command = |verb: &str| text::code(format!("/mcp {verb} {}", server.name()));
        match server.state() {
            State::Failed(cause) => {
                Some(format!("{}\n\n{} tries again.", text::block("text", &cause), command("reconnect")))
            }
            State::NeedsLogin { .. } => Some(format!("An MCP server needs a log-in: {}", command("login"))),
            _ => None,
        }
    };
    let warnings = usable(turn.root())?.into_iter().filter_map(warning).collect();
    warn_once(turn.root(), warnings).await
}
