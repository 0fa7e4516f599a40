//! Turning another program's messages into steps.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Map, Value};
use tine_model::{Block, Call, CallResult, Image, Stop};
use tine_protocol::{ItemId, ItemState, SessionId};

use super::Step;
use crate::EntryId;
use crate::record::{Facts, Note, Origin, Place, Prompt, Record, Reply, ToolResult, Topic};

/// Arguments nested deeper than this could not be read back from a log.
const MAX_NESTING: usize = 64;

#[derive(Default)]
pub(super) struct Builder {
    pub steps: Vec<Step>,
    /// The calls of the last reply that have no result yet, by the source's id.
    open: HashMap<String, ItemId>,
}

impl Builder {
    /// `key` is whatever tells this step from another in the same place.
    pub fn push(&mut self, key: &str, time: i64, record: Record) -> EntryId {
        let before = self.steps.last().map_or(0, |step| step.id.0);
        let mut bytes = [0; 8];
        blake3::Hasher::new().update(&before.to_le_bytes()).update(key.as_bytes()).finalize_xof().fill(&mut bytes);
        let id = EntryId(u64::from_le_bytes(bytes));
        self.steps.push(Step { id, time, record });
        id
    }

    pub fn prompt(&mut self, key: &str, time: i64, text: String, images: Vec<Image>, note: Option<Note>) -> EntryId {
        let attached =
            images.into_iter().map(|image| Note { images: vec![image], ..Note::new(Topic::File, "Image", "") });
        self.push(
            key,
            time,
            Record::Prompt(Prompt { text, attached: attached.chain(note).collect(), ..Prompt::default() }),
        )
    }

    /// It costs nothing here, since it was paid for elsewhere.
    pub fn reply(&mut self, key: &str, time: i64, model: &str, blocks: Vec<Block>) -> EntryId {
        let message = tine_model::Reply { blocks, usage: None, stop: Stop::End };
        let calls: Vec<_> = message.calls().map(|call| call.id.clone()).collect();
        let reply = Reply::new(model.to_owned(), message);
        let id = self.push(key, time, Record::Reply(reply));
        self.open = calls.into_iter().enumerate().map(|(index, call)| (call, id.part(index))).collect();
        id
    }

    /// `None` if it answers no call of the last reply.
    pub fn result(&mut self, time: i64, output: CallResult, session: Option<SessionId>) -> Option<EntryId> {
        let item = self.open.remove(&output.call)?;
        let state = if output.is_error { ItemState::Failed } else { ItemState::Done };
        let key = output.call.clone();
        Some(self.push(
            &key,
            time,
            Record::Result(ToolResult { item, output, state, session, ..ToolResult::default() }),
        ))
    }
}

pub(super) fn call(id: String, name: String, input: Value) -> Block {
    fn fits(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(values) => room > 0 && values.iter().all(|value| fits(value, room - 1)),
            Value::Object(fields) => room > 0 && fields.values().all(|value| fits(value, room - 1)),
            _ => true,
        }
    }
    let input = match input {
        input if !fits(&input, MAX_NESTING) => Map::from_iter([("input".to_owned(), input.to_string().into())]),
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        other => Map::from_iter([("input".to_owned(), other)]),
    };
    Block::Call(Call { id, name, input, broken: None, opaque: None })
}

/// Without its signature, so that it is shown and never sent.
pub(super) fn thinking(text: String) -> Option<Block> {
    (!text.trim().is_empty()).then_some(Block::Thinking(tine_model::Thinking { text, opaque: None }))
}

pub(super) fn facts(source_id: &str, folder: Option<PathBuf>, git_branch: Option<String>) -> Facts {
    Facts {
        alias: Some(source_id.to_owned()),
        origin: Origin::Import,
        place: Place { folder: folder.unwrap_or_default(), ..Place::default() },
        git_branch: git_branch.filter(|branch| !branch.is_empty() && branch != "HEAD"),
        ..Facts::default()
    }
}
