//! Entries as the items that a frontend draws.

use std::collections::HashMap;

use tine_model::{Call, Stop};
use tine_protocol::{Action, Item, ItemId, ItemKind, ItemPage, ItemState, Mark, Marked};
use tine_store::record::{Compaction, Record, Reply, ToolResult};
use tine_store::{Entry, EntryId, History, Link, State};

use crate::{Error, Result, Session, text, turn};

/// Items in a page.
const PAGE: usize = 60;
/// The most of a tool's output and of its diff that an item carries.
const OUTPUT_BYTES: usize = 2_000;
const DIFF_BYTES: usize = 20_000;

/// Whether a drafted item has yet to be stored.
pub(super) fn open_test(state: &State) -> impl Fn(&Item) -> bool {
    let calls = state.open_calls();
    move |item| match item.kind {
        ItemKind::Tool => calls.iter().any(|(open, _)| *open == item.id),
        _ => EntryId::of(&item.id).is_none_or(|id| state.live.iter().rev().all(|entry| entry.id() != id)),
    }
}

/// The marks of an item, and the actions that set or clear them.
pub fn marked(state: &State, id: &ItemId, stubbed: bool) -> Marked {
    let standing = &state.standing;
    let (pinned, dropped) = (standing.pins.contains(id), standing.dropped.contains(id));
    let marks = [(pinned, Mark::Pinned), (dropped, Mark::Dropped), (stubbed, Mark::Stubbed)];
    let (pin, drop) = (if pinned { "Unpin" } else { "Pin" }, if dropped { "Restore" } else { "Drop" });
    Marked {
        id: id.clone(),
        marks: marks.into_iter().filter_map(|(on, mark)| on.then_some(mark)).collect(),
        actions: vec![
            Action::new("pin", pin, format!("/{}pin {id}", if pinned { "un" } else { "" })),
            Action::new("drop", drop, format!("/{}drop {id}", if dropped { "un" } else { "" })),
        ],
    }
}

fn message(state: &State, id: ItemId, kind: ItemKind, time: i64, stubbed: bool) -> Item {
    let Marked { marks, mut actions, .. } = marked(state, &id, stubbed);
    actions.push(Action::new("branch", "Branch from here", format!("/branch --at {id}")));
    actions.push(Action::new("rewind", "Rewind to here", format!("/rewind {id}")));
    if kind == ItemKind::Prompt {
        actions.push(Action::new("edit", "Edit", format!("/edit {id}")));
    }
    Item { id, kind, time, marks, actions, ..Item::default() }
}

fn cut(text: &str, limit: usize) -> String {
    let kept = &text[..text.floor_char_boundary(limit)];
    if kept.len() == text.len() {
        return text.to_owned();
    }
    let kept = kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines);
    format!("{kept}\n… {} more", text::count(text[kept.len()..].trim().lines().count(), "line"))
}

/// A tool call, with its result if it has one.
pub fn tool(state: &State, id: ItemId, time: i64, call: &Call, result: Option<&ToolResult>, stubbed: bool) -> Item {
    let folder = &state.facts.place.folder;
    let (name, input) = turn::unwrapped(call);
    let mut item = Item {
        title: Some(text::reveal(&tine_tools::title(name, input, folder)).into_owned()),
        location: tine_tools::location(name, input, folder),
        state: result.map_or(ItemState::Running, |result| result.state),
        ..message(state, id, ItemKind::Tool, time, stubbed)
    };
    let Some(result) = result else { return item };
    item.text = cut(&result.output.text, OUTPUT_BYTES);
    item.diff = result.diff.as_deref().map(|diff| cut(diff, DIFF_BYTES));
    if item.text != result.output.text || item.diff != result.diff {
        item.actions.push(Action::new("output", "Show all", format!("/output {}", item.id)));
    }
    if let Some(session) = &result.session {
        item.actions.push(Action::new("open", "Open its transcript", format!("/transcript {session}")));
    }
    item
}

fn receipt(state: &State, entry: &Entry, compaction: &Compaction) -> Item {
    let id = entry.id();
    let (before, after) = (text::tokens(compaction.tokens_before), text::tokens(compaction.tokens_after));
    let undone = state.standing.undone.contains(&id);
    let how = if compaction.automatic { "Compacted automatically" } else { "Compacted" };
    let summary = state.standing.summaries.get(&id).unwrap_or(&compaction.summary);
    let lines: String = compaction.receipt.iter().map(|line| format!("\n- {line}")).collect();
    let actions = [
        Action::new("edit", "Edit the summary", format!("/summary {id}")),
        Action::new("undo", "Undo", format!("/uncompact {id}")),
    ];
    Item {
        id: id.item(),
        kind: ItemKind::Compaction,
        time: entry.head.time,
        title: Some(format!("{how}: {before} → {after} tokens{}", if undone { " (undone)" } else { "" })),
        text: format!("{summary}\n{lines}").trim_end().to_owned(),
        actions: if undone { Vec::new() } else { actions.into() },
        ..Item::default()
    }
}

/// What is known of the calls of a reply.
pub struct Outcomes<'a> {
    pub results: &'a HashMap<ItemId, ToolResult>,
    pub stubbed: &'a dyn Fn(&ItemId) -> bool,
    /// A turn runs, so a call with no result may yet get one.
    pub running: bool,
}

fn reply(state: &State, entry: &Entry, reply: &Reply, outcomes: &Outcomes<'_>) -> Vec<Item> {
    let (id, time, said) = (entry.id(), entry.head.time, &reply.message);
    let done = if said.stop == Stop::Interrupted { ItemState::Interrupted } else { ItemState::Done };
    let mut items = vec![
        Item { id: id.part("thinking"), time, text: said.thinking(), ..thinking() },
        Item { text: said.text(), state: done, ..message(state, id.item(), ItemKind::Answer, time, false) },
    ];
    items.retain(|item| !item.text.trim().is_empty());
    items.extend(said.calls().enumerate().map(|(index, call)| {
        let id = id.part(index);
        let (result, stubbed) = (outcomes.results.get(&id), (outcomes.stubbed)(&id));
        let mut item = tool(state, id, time, call, result, stubbed);
        if item.state == ItemState::Running && !outcomes.running {
            item.state = ItemState::Interrupted;
        }
        item
    }));
    items
}

pub fn thinking() -> Item {
    Item { kind: ItemKind::Thinking, title: Some("Thinking".to_owned()), ..Item::default() }
}

/// The items that an entry starts. A result has none: it belongs to its call's.
pub fn of(state: &State, entry: &Entry, outcomes: &Outcomes<'_>) -> Vec<Item> {
    let (id, time) = (entry.id().item(), entry.head.time);
    let item = match &entry.record {
        Record::Prompt(prompt) => Item {
            text: prompt.text.clone(),
            attachments: prompt.attached.iter().map(|note| note.label.clone()).collect(),
            ..message(state, id, ItemKind::Prompt, time, false)
        },
        Record::Reply(said) => return reply(state, entry, said, outcomes),
        Record::Note(tine_store::record::Note { shown: Some(shown), .. }) => {
            Item { text: shown.clone(), ..message(state, id, ItemKind::Notice, time, false) }
        }
        Record::Notice(notice) => {
            let kind = if notice.error { ItemKind::Error } else { ItemKind::Notice };
            Item { id, kind, time, text: notice.text.clone(), ..Item::default() }
        }
        Record::Compaction(compaction) => receipt(state, entry, compaction),
        _ => return Vec::new(),
    };
    vec![item]
}

/// At least `least` items, back from where `history` starts, and at least as far as the entry `reach`.
pub fn page(
    state: &State,
    history: &mut History,
    running: bool,
    least: usize,
    mut reach: Option<EntryId>,
) -> Result<ItemPage> {
    let stubs: std::collections::HashSet<_> = state.stubs(|_| true).into_iter().map(|stub| stub.result.item).collect();
    let open = state.open_calls().first().and_then(|(item, _)| EntryId::of(item));
    let mut results = HashMap::new();
    let (mut items, mut older) = (Vec::new(), None);
    let shown = |head: &tine_store::Head| {
        matches!(&*head.kind, "prompt" | "reply" | "result" | "note" | "notice" | "compaction")
    };
    while let Some(entry) = history.find(shown)? {
        if let Record::Result(result) = entry.record {
            results.insert(result.item.clone(), result);
            continue;
        }
        let running = running && open == Some(entry.id());
        let found = of(state, &entry, &Outcomes { results: &results, stubbed: &|item| stubs.contains(item), running });
        items.extend(found.into_iter().rev());
        reach = reach.filter(|&wanted| wanted != entry.id());
        // On the way back results come before their call, so a page ends only where none can be pending.
        let clean = match &entry.record {
            Record::Reply(_) => true,
            Record::Prompt(prompt) => prompt.number > 1,
            _ => false,
        };
        if clean {
            results.clear();
            if items.len() >= least && reach.is_none() {
                older = entry.head.parent().map(|link| format!("{}@{}", link.id, link.at));
                break;
            }
        }
    }
    items.reverse();
    Ok(ItemPage { items, older })
}

pub(super) fn last_page(
    state: &State,
    history: &mut History,
    running: bool,
    reach: Option<EntryId>,
) -> Result<ItemPage> {
    page(state, history, running, PAGE, reach)
}

impl Session {
    /// The page before the one that gave `cursor`.
    pub fn older(&self, cursor: &str) -> Result<ItemPage> {
        let link =
            cursor.split_once('@').and_then(|(id, at)| Some(Link { id: id.parse().ok()?, at: at.parse().ok()? }));
        let link =
            link.ok_or_else(|| Error::usage("That is not a cursor. Pass the `older` of a snapshot or a page."))?;
        page(&self.state(), &mut self.history().from(Some(link)), false, PAGE, None)
    }

    /// The last `count` items or more, oldest first, as a frontend would show them.
    pub fn last_items(&self, count: usize) -> Result<Vec<Item>> {
        let running = self.status() != tine_protocol::Status::Idle;
        Ok(page(&self.state(), &mut self.history(), running, count, None)?.items)
    }
}
