//! Entries as the items that a frontend draws.

use std::collections::HashMap;

use tine_engine::tools::ToolCall;
use tine_model::{Call, Stop};
use tine_protocol::{Item, ItemId, ItemKind, ItemState, Marked};
use tine_session::text;
use tine_store::record::{Note, NoteKind, Record, Reply, ToolResult};
use tine_store::{Entry, State};

use crate::branches::{Branch, Edit};
use crate::context::{marked, receipt};
use crate::conversation::Output;
use crate::models::{Login, for_a_conversation};
use crate::rewind::Rewind;
use crate::working::Transcript;
use crate::{Command, attempts};

/// The most of a tool's output and of its diff that an item carries.
const OUTPUT_BYTES: usize = 2_000;
const DIFF_BYTES: usize = 20_000;

/// What is known of the calls of a reply.
pub struct Outcomes<'a> {
    pub results: &'a HashMap<ItemId, ToolResult>,
    pub stubbed: &'a dyn Fn(&ItemId) -> bool,
    /// A turn runs, so a call with no result may yet get one.
    pub running: bool,
}

/// The items that an entry starts. A result has none: it belongs to its call's.
pub fn of(state: &State, entry: &Entry, outcomes: &Outcomes<'_>) -> Vec<Item> {
    let blank = Item { id: entry.id().item(), time: entry.head.time, ..Item::default() };
    let item = match &entry.record {
        Record::Prompt(prompt) => {
            let attachments = prompt.attached.iter().map(|note| note.label.clone()).collect();
            let has_images = prompt.attached.iter().any(|note| !note.images.is_empty()).then_some(true);
            let text = prompt.text.clone();
            with_actions(state, Item { kind: ItemKind::Prompt, text, attachments, has_images, ..blank }, false)
        }
        Record::Reply(reply) => return of_reply(state, entry, reply, outcomes),
        Record::Note(Note { shown: Some(shown), kind: Some(NoteKind::Attempts), .. }) => {
            Item { kind: ItemKind::Notice, text: shown.clone(), buttons: Some(attempts::buttons()), ..blank }
        }
        Record::Note(Note { shown: Some(shown), .. }) => {
            with_actions(state, Item { kind: ItemKind::Notice, text: shown.clone(), ..blank }, false)
        }
        Record::Notice(notice) if notice.error => {
            let actions = if notice.needs_key { vec![Login::for_key()] } else { Vec::new() };
            Item { kind: ItemKind::Error, text: for_a_conversation(&notice.text), actions, ..blank }
        }
        Record::Notice(notice) => Item { kind: ItemKind::Notice, text: notice.text.clone(), ..blank },
        Record::Compaction(compaction) => receipt(state, entry, compaction),
        _ => return Vec::new(),
    };
    vec![item]
}

/// An item that is still streaming. Only a call has actions then, since its reply is stored already.
pub fn drafted(state: &State, item: &Item) -> Item {
    if item.kind != ItemKind::Tool {
        return item.clone();
    }
    let mut item = with_actions(state, item.clone(), false);
    offer_transcript(&mut item);
    item
}

/// Makes "Show all" the last action of a call's item.
pub fn offer_output(item: &mut Item) {
    let action = Output(item.id.clone()).action("output", "Show all");
    item.actions.retain(|other| *other != action);
    item.actions.push(action);
}

fn offer_transcript(item: &mut Item) {
    if let Some(subagent) = &item.subagent {
        item.actions.push(Transcript(Some(subagent.clone())).action("open", "Open its transcript"));
    }
}

/// Adds the marks and actions that every item in the model's context has.
fn with_actions(state: &State, item: Item, stubbed: bool) -> Item {
    let Marked { marks, mut actions, .. } = marked(state, &item.id, stubbed);
    actions.push(Branch::at(item.id.clone()).action("branch", "Branch from here"));
    actions.push(Rewind::item(item.id.clone()).action("rewind", "Rewind to here"));
    if item.kind == ItemKind::Prompt {
        actions.push(Edit::item(item.id.clone()).action("edit", "Edit"));
    }
    Item { marks, actions, ..item }
}

fn of_reply(state: &State, entry: &Entry, reply: &Reply, outcomes: &Outcomes<'_>) -> Vec<Item> {
    let id = entry.id();
    let time = entry.head.time;
    let message = &reply.message;
    let thinking = Item { time, ..Item::thinking(id.part("thinking"), message.thinking()) };
    let answer = Item {
        id: id.item(),
        kind: ItemKind::Answer,
        time,
        text: message.text(),
        state: if message.stop == Stop::Interrupted { ItemState::Interrupted } else { ItemState::Done },
        ..Item::default()
    };
    let mut items = vec![thinking, with_actions(state, answer, false)];
    items.retain(|item| !item.text.trim().is_empty());
    for (index, call) in message.calls().enumerate() {
        items.push(Item { time, ..of_call(state, id.part(index), call, outcomes) });
    }
    items
}

/// A tool call, with its result if it has one.
fn of_call(state: &State, id: ItemId, call: &Call, outcomes: &Outcomes<'_>) -> Item {
    let item = ToolCall::new(id.clone(), call).to_item(&state.facts.place.folder);
    let mut item = with_actions(state, item, (outcomes.stubbed)(&id));
    let Some(result) = outcomes.results.get(&id) else {
        item.state = if outcomes.running { ItemState::Running } else { ItemState::Interrupted };
        return item;
    };
    item.state = result.state;
    item.summary = result.summary.clone().or_else(|| result.diff.as_deref().map(tine_text::diff::counts));
    if result.state == ItemState::Done {
        item.lookup = item.tool.as_ref().and_then(|tool| tine_tools::lookup(&tool.name));
    }
    let output = &result.output.text;
    let is_command = item.tool.as_ref().is_some_and(|tool| tool.name == "Bash");
    item.text = if is_command { cut_middle(output, OUTPUT_BYTES) } else { cut(output, OUTPUT_BYTES) };
    item.total_lines = (item.text != *output).then(|| output.lines().count());
    item.diff = result.diff.as_deref().map(|diff| cut(diff, DIFF_BYTES));
    item.subagent.clone_from(&result.session);
    if item.text != result.output.text || item.diff != result.diff {
        offer_output(&mut item);
    }
    offer_transcript(&mut item);
    item
}

/// The whole lines of `text` that fit in `limit` bytes, and how many are left out.
fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(limit)];
    let kept = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    let left_out = text[kept.len()..].trim().lines().count();
    format!("{kept}\n… {} more", text::count(left_out, "line"))
}

/// The same for a command's output, whose end says how it went.
fn cut_middle(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = &text[text.ceil_char_boundary(text.len() - limit * 3 / 4)..];
    let end = end.split_once('\n').map_or(end, |(_, lines)| lines);
    format!("{}\n{end}", cut(&text[..text.len() - end.len()], limit / 4))
}
