//! Ways of working: plans, questions, subagents, background commands, goals, schedules and budgets.

use std::sync::Arc;

use tine_protocol::Mode;
use tine_store::record::{Note, Record, Setup};

use crate::commands::Command;
use crate::turn::{AgentTool, Done, ToolCall};
use crate::{Ending, Report, Result, Session, Turn};

pub const COMMANDS: &[Command] = &[];
pub(crate) const TOOLS: &[AgentTool] = &[];

#[derive(Default)]
pub struct SessionState {}

#[derive(Default)]
pub struct TurnState {}

/// The mode that the session's tools obey.
pub(crate) fn mode(session: &Session) -> Mode {
    session.mode()
}

/// Allow rules that hold for this turn only.
pub(crate) fn turn_rules(turn: &Turn) -> Vec<String> {
    let state = turn.session.state();
    let rules = state.live.iter().rev().find_map(|entry| match &entry.record {
        Record::Prompt(prompt) => Some(prompt.allows.clone()),
        _ => None,
    });
    rules.unwrap_or_default()
}

/// Narrows a subagent's workspace, which comes with its root session's policy.
pub(crate) fn restrict(_turn: &Turn, tools: tine_tools::Workspace) -> Result<tine_tools::Workspace> {
    Ok(tools)
}

/// A subagent has a system prompt and tools of its own.
pub(crate) fn adapt_setup(_session: &Session, setup: Setup) -> Result<Setup> {
    Ok(setup)
}

/// Whether a tool that is described on demand is listed for this session.
pub(crate) fn offers(_session: &Session, _tool: &str) -> bool {
    true
}

/// Why this turn may not call a tool at all.
pub(crate) fn refuses(_turn: &Turn, _tool: &str) -> Option<String> {
    None
}

/// Standing notes, read afresh at each turn and compaction.
pub(crate) fn briefing(_session: &Arc<Session>, _warnings: &mut Vec<String>) -> Result<Vec<Note>> {
    Ok(Vec::new())
}

/// Checked before each request.
pub(crate) fn limit_reached(_turn: &Turn) -> Result<Option<Ending>> {
    Ok(None)
}

/// Tells the model what has happened since its last request.
pub(crate) async fn before_request(_turn: &Arc<Turn>) -> Result<()> {
    Ok(())
}

pub(crate) async fn after_call(_turn: &Arc<Turn>, _call: &ToolCall, _done: &mut Done) -> Result<()> {
    Ok(())
}

/// The model has answered. True if a note was added and the turn goes on.
pub(crate) async fn on_stop(_turn: &Arc<Turn>) -> Result<bool> {
    Ok(false)
}

/// Called while the turn lock is still held.
pub(crate) fn on_turn_end(_session: &Arc<Session>, _report: &Report) {}

/// A frontend has begun to follow the session.
pub(crate) fn on_follow(_session: &Arc<Session>) {}

/// For a script: waits for work that its turn left running, and returns the report to print.
pub async fn settle(_session: &Arc<Session>, report: Report) -> Report {
    report
}
