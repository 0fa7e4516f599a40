//! Running the calls of one reply: reads side by side, everything else in order.

use std::path::PathBuf;
use std::sync::Arc;

use futures::StreamExt;
use tine_model::CallResult;
use tine_protocol::ItemState;
use tine_session::{Error, Result};
use tine_store::EntryId;
use tine_store::record::{Record, ToolResult};
use tine_tools::{Effect, Output, Workspace};
use tokio::sync::OnceCell;

use super::permission::{self, Permit};
use super::{Ending, Turn, changes};
use crate::checkpoints;
use crate::tools::{Done, Tool, ToolCall, known_arguments, registry, todo};
use crate::turn_hooks::HOOKS;

/// How many calls run at once.
const PARALLEL: usize = 10;
/// How often an edit is tried again after the user's typing overtook it.
const MAX_RETRIES: usize = 3;

/// Stores a result for each call. Returns an ending if the turn must not go on.
pub(super) async fn run_all(turn: &Arc<Turn>, id: EntryId, reply: &tine_model::Reply) -> Result<Option<Ending>> {
    let calls: Vec<_> = reply.calls().enumerate().map(|(index, call)| ToolCall::new(id.part(index), call)).collect();
    let mut calls = calls.into_iter().peekable();
    // The reply goes to disk once, just before the first of its calls runs.
    let on_disk = OnceCell::new();
    let mut ending = None;
    let is_answer = todo::closes_answer(reply);
    while let Some(first) = calls.next() {
        let workspace = turn.workspace()?;
        let mut batch = vec![first];
        if calls.peek().is_some() && is_parallel(&batch[0], &workspace) {
            batch.extend(std::iter::from_fn(|| calls.next_if(|call| is_parallel(call, &workspace))));
        }
        let skip = ending.is_some();
        let running: Vec<_> =
            batch.into_iter().map(|call| run_and_store(turn, call, &on_disk, skip, is_answer)).collect();
        // Every call is let finish, even after one has failed, so that none is cut off halfway.
        let results: Vec<_> = futures::stream::iter(running).buffer_unordered(PARALLEL).collect().await;
        for result in results {
            ending = ending.or(result?);
        }
    }
    if turn.cancel.is_cancelled() {
        return Ok(Some(Ending::Cancelled));
    }
    if ending.is_none() && is_answer && !turn.session.state().carried.unfinished {
        return turn.finish(reply).await;
    }
    Ok(ending)
}

/// A call of an unknown tool only gets an error, so it need not wait.
fn is_parallel(call: &ToolCall, workspace: &Workspace) -> bool {
    registry::find(&call.name).is_none_or(|tool| tool.is_parallel(call, workspace))
}

async fn run_and_store(
    turn: &Arc<Turn>,
    mut call: ToolCall,
    on_disk: &OnceCell<()>,
    skip: bool,
    is_answer: bool,
) -> Result<Option<Ending>> {
    let done = if skip || turn.cancel.is_cancelled() {
        Done::interrupted("Not run: the turn was stopped first.")
    } else {
        as_result(check_and_run(turn, &mut call, on_disk).await)?
    };
    let Output { text, images, is_error, diff, touched, seen, page, basis, .. } = done.output;
    let stopped = done.state == ItemState::Failed && turn.cancel.is_cancelled();
    let result = ToolResult {
        item: call.item,
        output: CallResult { call: call.id, text, images, is_error },
        state: if stopped { ItemState::Interrupted } else { done.state },
        diff,
        summary: done.summary,
        file: touched,
        stamp: seen.map(|seen| seen.stamp),
        page,
        basis,
        other_files: done.other_files,
        ends_turn: is_answer && !is_error && done.notes.is_empty(),
        session: done.session,
        ..ToolResult::default()
    };
    turn.session.append(Record::Result(result)).await?;
    for note in done.notes {
        turn.session.tell(note).await?;
    }
    if !done.instructions.is_empty() {
        super::setup::tell_changed(&turn.session, done.instructions).await?;
    }
    Ok(done.ending)
}

/// A failure becomes the call's result, unless it is the store's, which ends the turn.
pub(super) fn as_result(done: Result<Done>) -> Result<Done> {
    match done {
        Err(Error::Cancelled) => Ok(Done::interrupted("Interrupted by the user.")),
        Err(error @ Error::Store(_)) => Err(error),
        Err(error) => Ok(Done::error(error)),
        done => done,
    }
}

async fn check_and_run(turn: &Arc<Turn>, call: &mut ToolCall, on_disk: &OnceCell<()>) -> Result<Done> {
    if let Some(why) = &call.broken {
        return Ok(Done::error(why));
    }
    let Some(tool) = registry::find(&call.name) else {
        return Ok(Done::error(format!("There is no tool named {}.", call.name)));
    };
    known_arguments::check(&turn.session, tool, call)?;
    if let Some(parts) = tine_tools::split(&call.name, &call.input).map_err(Error::Usage)? {
        return changes::run(turn, call, parts, on_disk).await;
    }
    if let Some(refusal) = refusal(turn, call)? {
        return Ok(Done::error(refusal));
    }
    tool.check(turn, call).await?;
    let workspace = match permission::permit(turn, tool, call).await? {
        Permit::Granted(workspace) => workspace,
        Permit::Refused(done) => return Ok(*done),
    };
    on_disk.get_or_try_init(|| turn.session.sync()).await?;
    let done = run_permitted(turn, tool, call, &workspace).await?;
    if done.edits.is_empty() { Ok(done) } else { make_edits(turn, call, done, on_disk).await }
}

/// Makes the edits that a call has worked out. What it said follows their result, if they were made.
async fn make_edits(turn: &Arc<Turn>, call: &ToolCall, planned: Done, on_disk: &OnceCell<()>) -> Result<Done> {
    let mut done = changes::run(turn, call, planned.edits, on_disk).await?;
    if !done.output.is_error && !planned.output.text.is_empty() {
        done.output.text += &format!("\n{}", planned.output.text);
    }
    done.notes.extend(planned.notes);
    Ok(done)
}

pub(super) async fn announce_changes(turn: &Arc<Turn>, paths: &[PathBuf]) -> Result<()> {
    for hook in HOOKS {
        hook.before_changes(turn, paths).await?;
    }
    if turn.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}

/// Why this turn may not make the call at all.
pub(super) fn refusal(turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
    HOOKS.iter().find_map(|hook| hook.refuses(turn, call).transpose()).transpose()
}

/// Runs a call that may run, inside a checkpoint, and lets the hooks see its result.
pub(crate) async fn run_permitted(
    turn: &Arc<Turn>,
    tool: &dyn Tool,
    call: &mut ToolCall,
    workspace: &Workspace,
) -> Result<Done> {
    match tool.effect(call, workspace) {
        Effect::Read => {}
        Effect::Edit(path) => announce_changes(turn, &[path]).await?,
        Effect::Command => {
            let named = tokio::task::block_in_place(|| workspace.named_by(call.command().unwrap_or_default()));
            announce_changes(turn, &named.paths).await?;
        }
    }
    let mut done = run_until_settled(turn, tool, call, workspace).await?;
    for hook in HOOKS {
        hook.after_call(turn, call, &mut done).await?;
    }
    Ok(done)
}

/// Runs a call, and runs it again if it is an edit that the user's typing overtook.
pub(super) async fn run_until_settled(
    turn: &Arc<Turn>,
    tool: &dyn Tool,
    call: &mut ToolCall,
    workspace: &Workspace,
) -> Result<Done> {
    let mut done = run_once(turn, tool, call, workspace).await?;
    // Each try has its own checkpoint, so that the typing in between stays the user's.
    for _ in 0..MAX_RETRIES {
        if !done.output.overtaken {
            break;
        }
        done = match permission::confirm_edit(turn, tool, call).await? {
            Some(refusal) => refusal,
            None => run_once(turn, tool, call, workspace).await?,
        };
    }
    Ok(done)
}

async fn run_once(turn: &Arc<Turn>, tool: &dyn Tool, call: &ToolCall, workspace: &Workspace) -> Result<Done> {
    let mut workspace = workspace.clone();
    workspace.allowed_edit = call.allowed_edit.clone().map(Arc::new);
    workspace.amendment = super::amendments::of(turn, call);
    let effect = tool.effect(call, &workspace);
    as_result(checkpoints::around(turn, call, effect, tool.run(turn, call, &workspace)).await?)
}
