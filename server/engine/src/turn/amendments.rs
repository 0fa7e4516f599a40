//! Keeping what the user changed in a proposed edit, from their answer until the call runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tine_protocol::{FileDiff, ItemId};
use tine_session::lock;
use tine_store::record::Answer;
use tine_tools::Amendment;

use super::Turn;
use crate::tools::ToolCall;

/// By the call's item, which all the parts of one call share.
#[derive(Default)]
struct Amendments(Mutex<HashMap<ItemId, Arc<Amendment>>>);

/// Only these tools can write the user's version.
pub(super) fn are_possible(call: &ToolCall, edit: Option<&FileDiff>) -> bool {
    matches!(&*call.name, "Edit" | "Write") && edit.is_some_and(|edit| edit.after.is_some())
}

pub(super) fn note(turn: &Turn, call: &ToolCall, edit: Option<&FileDiff>, answer: &Answer) {
    if let (Some(edit), Some(edited)) = (edit, &answer.edited)
        && let Some(amendment) = Amendment::new(edit, edited)
    {
        lock(&turn.part::<Amendments>().0).insert(call.item.clone(), amendment.into());
    }
}

pub(super) fn of(turn: &Turn, call: &ToolCall) -> Option<Arc<Amendment>> {
    lock(&turn.part::<Amendments>().0).get(&call.item).cloned()
}
