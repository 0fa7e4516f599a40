//! What a branch or a side question is told of a turn that goes on without it.

use tine_model::{Block, CallResult, Stop};
use tine_protocol::ItemState;
use tine_store::State;
use tine_store::record::{Record, Reply, ToolResult};

const STILL_RUNNING: &str =
    "Still running, or waiting to run, in the main conversation. Its result is not known here. Do not repeat it.";
const GOES_ON: &str = "[This work goes on in the main conversation.]";

/// The records that end a copy of a running turn. Without them the model would be told that it was interrupted.
pub fn still_running(state: &State) -> Vec<Record> {
    if !state.carried.unfinished {
        return Vec::new();
    }
    let mut records = Vec::new();
    for (item, call) in state.open_calls() {
        let output =
            CallResult { call: call.id.clone(), text: STILL_RUNNING.to_owned(), images: Vec::new(), is_error: false };
        records.push(Record::Result(ToolResult { item, output, state: ItemState::Done, ..ToolResult::default() }));
    }
    let model = state.facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
    let message = tine_model::Reply { blocks: vec![Block::text(GOES_ON)], usage: None, stop: Stop::End };
    records.push(Record::Reply(Reply::new(model, message)));
    records
}
