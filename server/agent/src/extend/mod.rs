//! Hooks, MCP servers and the web.

use std::sync::Arc;

use tine_model::ToolSpec;
use tine_store::record::{Note, Prompt};
use tine_tools::Decision;

use crate::commands::Command;
use crate::turn::{AgentTool, Done, ToolCall};
use crate::{Result, Session, Turn};

pub const COMMANDS: &[Command] = &[];
pub(crate) const TOOLS: &[AgentTool] = &[];

#[derive(Default)]
pub struct WorkspaceState {}

#[derive(Default)]
pub struct SessionState {}

#[derive(Default)]
pub struct TurnState {}

/// A frontend has begun to follow the session. A script never does.
pub(crate) fn on_follow(_session: &Arc<Session>) {}

/// The user has left the session, for this reason.
pub async fn on_close(_session: &Arc<Session>, _reason: &str) {}

/// Attaches the MCP prompt `/name` to the prompt. False if there is none.
pub(crate) async fn invoke_prompt(
    _session: &Arc<Session>,
    _name: &str,
    _arguments: &str,
    _prompt: &mut Prompt,
) -> Result<bool> {
    Ok(false)
}

/// Commands and mentions that MCP servers add to completion.
pub(crate) fn completions(_session: &Arc<Session>) -> Vec<tine_protocol::Completion> {
    Vec::new()
}

/// Before a prompt is stored. An error discards it.
pub(crate) async fn on_prompt(_session: &Arc<Session>, _prompt: &mut Prompt) -> Result<()> {
    Ok(())
}

/// After the question of trust, and before the briefing.
pub(crate) async fn on_turn_start(_turn: &Arc<Turn>) -> Result<()> {
    Ok(())
}

/// Standing notes, read afresh at each turn and compaction.
pub(crate) fn briefing(_session: &Arc<Session>) -> Result<Vec<Note>> {
    Ok(Vec::new())
}

/// Tells the model what has happened since its last request.
pub(crate) async fn before_request(_turn: &Arc<Turn>) -> Result<()> {
    Ok(())
}

/// What hooks decide about a call, whose input they may change.
pub(crate) async fn before_call(_turn: &Arc<Turn>, _call: &mut ToolCall) -> Result<Option<Decision>> {
    Ok(None)
}

/// What hooks answer in the user's place.
pub(crate) async fn on_permission_request(
    _turn: &Arc<Turn>,
    _call: &mut ToolCall,
    _rules: &[String],
) -> Result<Option<Decision>> {
    Ok(None)
}

pub(crate) async fn after_call(_turn: &Arc<Turn>, _call: &ToolCall, _done: &mut Done) -> Result<()> {
    Ok(())
}

/// The model has answered. True if a note was added and the turn goes on.
pub(crate) async fn on_stop(_turn: &Arc<Turn>) -> Result<bool> {
    Ok(false)
}

/// An error blocks the compaction.
pub(crate) async fn before_compact(_turn: &Arc<Turn>, _automatic: bool, _focus: Option<&str>) -> Result<()> {
    Ok(())
}

pub(crate) async fn after_compact(_turn: &Arc<Turn>, _automatic: bool, _summary: &str) -> Result<()> {
    Ok(())
}

/// Does not wait.
pub(crate) fn notify(_session: &Arc<Session>, _kind: &str, _message: &str) {}

pub(crate) async fn call_mcp(_turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    Ok(Done::error(format!("There is no tool named {}.", call.name)))
}

pub(crate) async fn describe_mcp(_turn: &Arc<Turn>, _name: &str) -> Result<Option<ToolSpec>> {
    Ok(None)
}
