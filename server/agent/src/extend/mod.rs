//! Hooks, MCP servers and the web. The turn loop and the session call in here at fixed points.

mod hooks;
mod mcp;
mod web;

use std::sync::Arc;

pub(crate) use hooks::calls::{after_call, on_permission_request};
pub(crate) use hooks::turns::{after_compact, before_compact, notify};
pub use hooks::{SessionState, TurnState, sessions::on_close};
pub(crate) use mcp::announce::briefing;
pub use mcp::command::mcp_status;
pub(crate) use mcp::prompts::{completions, invoke_prompt};
pub(crate) use mcp::tools::{call_mcp, describe_mcp, offers};
use tine_config::Config;
use tine_store::record::Prompt;
use tine_tools::Decision;

use crate::commands::{Command, Invocation};
use crate::turn::{AgentTool, ToolCall};
use crate::{Result, Session, Turn, text};

pub const COMMANDS: &[Command] = &[mcp::command::COMMAND, hooks::command::COMMAND];
pub(crate) const TOOLS: &[AgentTool] =
    &[web::TOOL, mcp::tools::LIST_TOOLS, mcp::tools::LIST_RESOURCES, mcp::tools::READ_RESOURCE];

#[derive(Default)]
pub struct WorkspaceState {
    servers: tine_tools::mcp::Servers,
}

/// Starts the MCP servers and `SessionStart` hooks that are not yet running. It does not wait for them.
fn start(session: &Arc<Session>) -> Result<()> {
    mcp::start(&session.agent, &*session.config()?);
    hooks::sessions::start(session)
}

/// A frontend has begun to follow the session. A script never does.
pub(crate) fn on_follow(session: &Arc<Session>) {
    // The first prompt meets the same fault, and reports it.
    start(session).unwrap_or_else(|error| tracing::debug!("cannot start hooks and MCP servers: {error}"));
}

/// Before a prompt is stored. An error discards it.
pub(crate) async fn on_prompt(session: &Arc<Session>, prompt: &mut Prompt) -> Result<()> {
    start(session)?;
    hooks::prompts::check(session, prompt).await?;
    mcp::prompts::attach_resources(session, prompt).await
}

/// After the question of trust, and before the briefing.
pub(crate) async fn on_turn_start(turn: &Arc<Turn>) -> Result<()> {
    if turn.parent.is_some() {
        return Ok(());
    }
    hooks::pin(turn)?;
    start(&turn.session)?;
    hooks::sessions::await_start(turn).await?;
    hooks::prompts::check_again(turn).await
}

/// Tells the model what has happened since its last request.
pub(crate) async fn before_request(turn: &Arc<Turn>) -> Result<()> {
    hooks::deliver(turn)?;
    mcp::announce::tell_model(turn)?;
    mcp::announce::tell_user(turn)
}

/// What hooks decide about a call, whose input they may change.
pub(crate) async fn before_call(turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Option<Decision>> {
    // Nobody is asked about a call that could not be made.
    mcp::tools::check(turn, call).await?;
    web::check(call)?;
    hooks::calls::before_call(turn, call).await
}

/// The model has answered. True if a note was added and the turn goes on.
pub(crate) async fn on_stop(turn: &Arc<Turn>) -> Result<bool> {
    mcp::announce::tell_user(turn)?;
    hooks::turns::on_stop(turn).await
}

/// The settings for a command, read afresh.
fn settings(call: &Invocation) -> Result<Arc<Config>> {
    call.session.as_ref().map_or_else(|| call.agent.config(&call.folder).map(Arc::new), |session| session.configure())
}

/// For the end of a list: what is missing from it because it was skipped, or because the folder is not trusted.
fn held_back(config: &Config, kind: &str) -> String {
    let section = |heading: &str, lines: &[String]| {
        let lines: Vec<_> = lines.iter().filter(|line| line.contains(kind)).map(String::as_str).collect();
        if lines.is_empty() {
            String::new()
        } else {
            format!("\n\n{heading}\n\n{}", text::block("text", &lines.join("\n")))
        }
    };
    section("Held back until you trust this folder with `tine trust`:", config.trust.held_back())
        + &section("Warnings:", &config.warnings)
}
