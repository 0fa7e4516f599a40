//! A conversation's items a page at a time, from its end backwards. All of these read the log, so they block.

use std::collections::{HashMap, HashSet};

use tine_protocol::{Item, ItemPage};
use tine_session::{Error, Result, Session, View};
use tine_store::record::{Kind, Record};
use tine_store::{EntryId, Head, History, Link, State};

use super::entries::{self, Outcomes};

const PAGE_ITEMS: usize = 60;

/// The newest page, made as long as it must be to include the entry `reach`.
pub fn last_page(view: &View, reach: Option<EntryId>) -> Result<ItemPage> {
    page(&view.state, view.history(), view.draft.is_some(), PAGE_ITEMS, reach)
}

/// The page before the one that gave `cursor`.
pub fn older(session: &Session, cursor: &str) -> Result<ItemPage> {
    let link = parse_cursor(cursor)
        .ok_or_else(|| Error::usage("That is not a cursor. Pass the `older` of a snapshot or a page."))?;
    let view = session.view();
    page(&view.state, view.history().from(Some(link)), false, PAGE_ITEMS, None)
}

/// The last `count` items or more, oldest first, as a frontend would show them.
pub fn last_items(session: &Session, count: usize) -> Result<Vec<Item>> {
    let view = session.view();
    Ok(page(&view.state, view.history(), view.draft.is_some(), count, None)?.items)
}

/// The same, with no tool's output or diff cut short.
pub fn whole_items(session: &Session, count: usize) -> Result<Vec<Item>> {
    let mut history = session.history();
    let mut items = last_items(session, count)?;
    let is_cut = |item: &&mut Item| item.actions.iter().any(|action| action.id == "output");
    let mut cut: HashMap<_, _> = items.iter_mut().filter(is_cut).map(|item| (item.id.clone(), item)).collect();
    while !cut.is_empty()
        && let Some(entry) = history.find(|head| head.kind == Kind::Result)?
    {
        if let Record::Result(result) = entry.record
            && let Some(item) = cut.remove(&result.item)
        {
            item.text = result.output.text;
            item.diff = result.diff;
            item.total_lines = None;
        }
    }
    Ok(items)
}

fn print_cursor(link: Link) -> String {
    format!("{}@{}", link.id, link.at)
}

fn parse_cursor(cursor: &str) -> Option<Link> {
    let (id, at) = cursor.split_once('@')?;
    Some(Link { id: id.parse().ok()?, at: at.parse().ok()? })
}

fn is_shown(head: &Head) -> bool {
    matches!(head.kind, Kind::Prompt | Kind::Reply | Kind::Result | Kind::Note | Kind::Notice | Kind::Compaction)
}

/// Reading backwards, results come before their call. A page may start only where no result waits for its call.
fn can_start_page(record: &Record) -> bool {
    match record {
        Record::Reply(_) => true,
        Record::Prompt(prompt) => prompt.number > 1,
        _ => false,
    }
}

/// At least `least` items, back from where `history` starts, and at least as far as the entry `reach`.
fn page(
    state: &State,
    mut history: History,
    turn_runs: bool,
    least: usize,
    mut reach: Option<EntryId>,
) -> Result<ItemPage> {
    let stubs: HashSet<_> = state.stubs(|_| true).into_iter().map(|stub| stub.result.item).collect();
    let open_reply = state.open_calls().first().and_then(|(item, _)| EntryId::of(item));
    let mut results = HashMap::new();
    let mut items = Vec::new();
    let mut older = None;
    while let Some(entry) = history.find(is_shown)? {
        if let Record::Result(result) = entry.record {
            results.insert(result.item.clone(), result);
            continue;
        }
        let running = turn_runs && open_reply == Some(entry.id());
        let outcomes = Outcomes { results: &results, stubbed: &|item| stubs.contains(item), running };
        items.extend(entries::of(state, &entry, &outcomes).into_iter().rev());
        if reach == Some(entry.id()) {
            reach = None;
        }
        if can_start_page(&entry.record) {
            results.clear();
            if items.len() >= least && reach.is_none() {
                older = entry.head.parent().map(print_cursor);
                break;
            }
        }
    }
    items.reverse();
    Ok(ItemPage { items, older })
}
