//! Running the calls of one reply: reads side by side, everything else in order.

use std::sync::{Arc, OnceLock};

use futures::StreamExt;
use tine_model::CallResult;
use tine_protocol::ItemState;
use tine_store::EntryId;
use tine_store::record::{Record, ToolResult};
use tine_tools::{Builtin, Effect, Output};

use super::toolbox::{self, AgentTool, Done, ToolCall};
use super::{Ending, approval};
use crate::session::items;
use crate::{Error, Result, Turn, extend, memory, rewind, sessions, work};

/// How many calls run at once.
const PARALLEL: usize = 10;

pub(super) enum Tool {
    Builtin(Builtin),
    Agent(&'static AgentTool),
    Mcp,
}

impl Tool {
    /// An error is worded for the model.
    fn find(call: &ToolCall) -> Result<Self, String> {
        if let Some(builtin) = Builtin::parse(&call.name, &call.input) {
            builtin.map(Self::Builtin)
        } else if call.name.starts_with("mcp__") {
            Ok(Self::Mcp)
        } else {
            toolbox::find(&call.name).map(Self::Agent).ok_or_else(|| format!("There is no tool named {}.", call.name))
        }
    }

    fn is_parallel(&self, tools: &tine_tools::Workspace) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.effect(tools) == Effect::Read,
            Self::Agent(tool) => tool.parallel,
            Self::Mcp => false,
        }
    }
}

/// A reply goes to disk once, just before the first of its calls runs.
#[derive(Default)]
struct Durable(OnceLock<bool>);

impl Durable {
    fn ensure(&self, turn: &Turn) -> Result<()> {
        // The call that meets a failure reports it. Those beside it only stop.
        let mut failure = Error::Cancelled;
        let synced = self.0.get_or_init(|| turn.session.sync().map_err(|error| failure = error).is_ok());
        if *synced { Ok(()) } else { Err(failure) }
    }
}

/// Stores a result for each call. Returns an ending if the turn must not go on.
pub(super) async fn run(turn: &Arc<Turn>, id: EntryId, reply: &tine_model::Reply) -> Result<Option<Ending>> {
    let calls: Vec<_> = reply.calls().enumerate().map(|(index, call)| (id.part(index), call)).collect();
    let mut calls = calls.into_iter().peekable();
    let (mut ending, durable) = (None, Durable::default());
    while let Some(first) = calls.next() {
        let tools = turn.tools()?;
        let parallel = |(item, call): &(_, &_)| {
            Tool::find(&ToolCall::new(Clone::clone(item), call)).map_or(true, |tool| tool.is_parallel(&tools))
        };
        let mut batch = vec![first];
        if calls.peek().is_some() && parallel(&batch[0]) {
            batch.extend(std::iter::from_fn(|| calls.next_if(parallel)));
        }
        let skip = ending.is_some();
        let batch: Vec<_> = batch.into_iter().map(|(item, call)| finish(turn, item, call, &durable, skip)).collect();
        // Every call is let finish, even after one has failed, so that none is cut off halfway.
        for result in futures::stream::iter(batch).buffer_unordered(PARALLEL).collect::<Vec<_>>().await {
            ending = ending.or(result?);
        }
    }
    Ok(if turn.cancel.is_cancelled() { Some(Ending::Cancelled) } else { ending })
}

async fn finish(
    turn: &Arc<Turn>,
    item: tine_protocol::ItemId,
    asked: &tine_model::Call,
    durable: &Durable,
    skip: bool,
) -> Result<Option<Ending>> {
    let mut call = ToolCall::new(item, asked);
    let done = match &asked.broken {
        _ if skip || turn.cancel.is_cancelled() => Ok(Done::interrupted("Not run: the turn was stopped first.")),
        Some(why) => Ok(Done::error(why)),
        None => perform(turn, &mut call, asked, durable).await,
    };
    let done = settle(done)?;
    let Output { text, images, is_error, diff, touched, seen, .. } = done.output;
    let state = match done.state {
        ItemState::Failed if turn.cancel.is_cancelled() => ItemState::Interrupted,
        state => state,
    };
    let output = CallResult { call: call.id.clone(), text, images, is_error };
    let (file, stamp, session) = (touched.clone(), seen.map(|seen| seen.stamp), done.session);
    turn.session.append(Record::Result(ToolResult {
        item: call.item,
        output,
        state,
        diff,
        file,
        stamp,
        session,
        stubbed: false,
    }))?;
    for note in done.notes {
        turn.session.tell(note)?;
    }
    if let Some(path) = touched {
        memory::on_touch(turn, &path)?;
    }
    Ok(done.ending)
}

/// A failure becomes the call's result, unless it is the store's, which ends the turn.
fn settle(done: Result<Done>) -> Result<Done> {
    done.or_else(|error| match error {
        Error::Cancelled => Ok(Done::interrupted("Interrupted by the user.")),
        Error::Store(_) => Err(error),
        error => Ok(Done::error(error)),
    })
}

async fn perform(turn: &Arc<Turn>, call: &mut ToolCall, asked: &tine_model::Call, durable: &Durable) -> Result<Done> {
    if let Some(refusal) = work::refuses(turn, &call.name) {
        return Ok(Done::error(refusal));
    }
    if let Some(refusal) = memory::refuses(turn, call)? {
        return Ok(Done::error(refusal));
    }
    if let Err(error) = Tool::find(call) {
        return Ok(Done::error(error));
    }
    let tools = match approval::permit(turn, call).await? {
        Ok(tools) => tools,
        Err(refusal) => return Ok(refusal),
    };
    let tool = Tool::find(call);
    durable.ensure(turn)?;
    let mut done = match tool {
        Ok(Tool::Builtin(builtin)) => {
            let (state, time) = (turn.session.state(), crate::text::now());
            let item = || items::tool(&state, call.item.clone(), time, asked, None, false);
            let live = |text: &str| turn.session.stream(&call.item, text, item);
            let run = builtin.run(&tools, &turn.cancel, &live);
            Done::from(rewind::around(turn, call, builtin.effect(&tools), run).await?)
        }
        Ok(Tool::Agent(tool)) => settle((tool.run)(turn, call).await)?,
        Ok(Tool::Mcp) => settle(rewind::around(turn, call, Effect::Command, extend::call_mcp(turn, call)).await?)?,
        Err(error) => Done::error(error),
    };
    work::after_call(turn, call, &mut done).await?;
    sessions::after_call(turn, call, &done)?;
    memory::after_edit(turn, call, &mut done).await?;
    extend::after_call(turn, call, &mut done).await?;
    Ok(done)
}
