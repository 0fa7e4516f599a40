//! Checkpoints around tool calls, and taking changes back.

use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Checkpoints, RewindParams, RewindPlan};
use tine_tools::Effect;

use crate::commands::Command;
use crate::turn::ToolCall;
use crate::{Agent, Error, Result, Session, Turn};

pub const COMMANDS: &[Command] = &[];

#[derive(Default)]
pub struct WorkspaceState {}

#[derive(Default)]
pub struct TurnState {}

/// Must not hold up the first request.
pub(crate) fn on_turn_start(_turn: &Arc<Turn>) -> Result<()> {
    Ok(())
}

pub(crate) async fn on_turn_end(_turn: &Arc<Turn>) {}

/// Runs an approved call, and records what it changed in the root session.
pub(crate) async fn around<T>(
    _turn: &Arc<Turn>,
    _call: &ToolCall,
    _effect: Effect,
    run: impl Future<Output = T>,
) -> Result<T> {
    Ok(run.await)
}

/// A background command or subagent of `session` started or ended. Files may change in between, outside any call.
pub(crate) async fn on_background(
    _session: &Arc<Session>,
    _item: &tine_protocol::ItemId,
    _running: bool,
) -> Result<()> {
    Ok(())
}

/// The user saved a file in the editor. It must return at once.
pub fn on_saved(_agent: &Arc<Agent>, _path: &Path) {}

/// Finishes or rolls back a restore that a crash cut short. Called for a folder at each start.
pub fn recover(_agent: &Arc<Agent>, _folder: &Path) -> Result<Option<String>> {
    Ok(None)
}

/// An error if deleting the session would lose work, as in a worktree that was not applied.
pub(crate) fn check_deletable(_session: &Arc<Session>) -> Result<()> {
    Ok(())
}

/// Removes the checkpoints and worktree of a session that has been deleted.
pub(crate) fn on_deleted(
    _agent: &Arc<Agent>,
    _id: &tine_protocol::SessionId,
    _facts: &tine_store::record::Facts,
) -> Result<()> {
    Ok(())
}

pub fn checkpoints(_session: &Arc<Session>) -> Result<Checkpoints> {
    Ok(Checkpoints::default())
}

pub async fn rewind(_session: &Arc<Session>, _params: RewindParams) -> Result<RewindPlan> {
    Err(Error::failed("Rewind is not built yet."))
}
