//! Keeping a frontend's copy of a session current: one snapshot, and then what each event changes in it.

use std::collections::HashMap;
use std::sync::Arc;

use tine_protocol::{
    Approval, Delta, Gauge, Item, ItemId, ItemKind, Marked, QueuedPrompt, SessionInfo, Snapshot, Status, Task, Todo,
    Update,
};
use tine_session::{Event, Result, View, is_unstored, text};
use tine_store::record::{Fact, Record};
use tine_store::{Entry, EntryId};

use super::items::{self, Outcomes};
use super::{gauge, info, queue};
use crate::working::shown_tasks;

/// What the frontend has.
#[derive(Default)]
pub(super) struct Follower {
    info: SessionInfo,
    status: Status,
    activity: String,
    /// How far a command has come. While there is one, it is shown in place of the turn's activity.
    progress: Option<String>,
    gauge: Gauge,
    todos: Vec<Todo>,
    tasks: Vec<Task>,
    queue: Vec<QueuedPrompt>,
    approvals: Vec<Approval>,
    drafted: Vec<Item>,
}

/// `Some(now)` if it differs from what was shown, which it then replaces.
fn changed<T: Clone + PartialEq>(shown: &mut T, now: T) -> Option<T> {
    if *shown == now {
        return None;
    }
    shown.clone_from(&now);
    Some(now)
}

fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

impl Follower {
    /// One whose frontend has all that `view` shows.
    pub fn at(view: &View) -> Self {
        let mut follower = Self::default();
        follower.update(view, &[Event::SettingsChanged]);
        follower
    }

    /// The same, with the snapshot that gives a frontend all that. The snapshot reaches back at least to `focus`.
    pub fn start(view: &View, focus: Option<ItemId>) -> Result<(Self, Snapshot)> {
        let follower = Self::at(view);
        let mut page = items::last_page(view, focus.as_ref().and_then(EntryId::of))?;
        for item in &follower.drafted {
            match page.items.iter_mut().find(|stored| stored.id == item.id) {
                Some(stored) => stored.clone_from(item),
                None => page.items.push(item.clone()),
            }
        }
        let snapshot = Snapshot {
            session: follower.info.clone(),
            items: page.items,
            older: page.older,
            status: follower.status,
            activity: follower.activity.clone(),
            gauge: follower.gauge.clone(),
            tasks: follower.tasks.clone(),
            todos: follower.todos.clone(),
            queue: follower.queue.clone(),
            approvals: follower.approvals.clone(),
            focus,
            ..Snapshot::default()
        };
        Ok((follower, snapshot))
    }

    pub fn update(&mut self, view: &View, events: &[Event]) -> Update {
        if !view.exists {
            return Update { deleted: Some(true), ..Update::default() };
        }
        let mut update = if events.iter().any(|event| matches!(event, Event::Reset)) {
            Update { reset: Some(true), ..Update::default() }
        } else {
            let turn_ended = self.status != Status::Idle && view.draft.is_none();
            from_events(view, events, turn_ended)
        };
        self.add_draft(view, &mut update);
        // Measuring reads the whole context, so it is not done for each piece of streamed text.
        if events.iter().any(|event| {
            !matches!(event, Event::DraftChanged | Event::Aside(_) | Event::Progress(_) | Event::Subagent { .. })
        }) {
            update.gauge = changed(&mut self.gauge, gauge(&view.measured, &view.model));
        }
        for event in events {
            if let Event::Progress(progress) = event {
                self.progress.clone_from(progress);
            }
        }
        let activity = text::line(self.progress.as_deref().unwrap_or(view.activity()), 200);
        let approvals = view.draft.as_ref().map(|draft| draft.approvals.clone());
        Update {
            session: changed(&mut self.info, info(view)),
            status: changed(&mut self.status, view.status()),
            activity: changed(&mut self.activity, activity),
            tasks: changed(&mut self.tasks, shown_tasks(view)),
            todos: changed(&mut self.todos, view.state.carried.todos.clone()),
            queue: changed(&mut self.queue, queue(view)),
            approvals: changed(&mut self.approvals, approvals.unwrap_or_default()),
            ..update
        }
    }

    /// Adds what changed in the draft.
    fn add_draft(&mut self, view: &View, update: &mut Update) {
        let drafted = view.draft.iter().flat_map(|draft| &draft.items).filter(|item| is_unstored(item, &view.state));
        let now: Vec<_> = drafted.map(|item| items::drafted(&view.state, item)).collect();
        let mut items = update.items.take().unwrap_or_default();
        // Text that is neither drafted nor stored any more came from an attempt that failed.
        let is_void =
            |old: &&Item| old.kind != ItemKind::Tool && now.iter().chain(&items).all(|item| item.id != old.id);
        update.removed = unless_empty(self.drafted.iter().filter(is_void).map(|old| old.id.clone()).collect());
        let mut deltas = Vec::new();
        for item in &now {
            let old = self.drafted.iter().find(|old| old.id == item.id);
            match old.and_then(|old| item.text.strip_prefix(&old.text)) {
                Some("") => {}
                Some(text) => deltas.push(Delta { id: item.id.clone(), text: text.to_owned() }),
                None => items.push(item.clone()),
            }
        }
        update.items = unless_empty(items);
        update.deltas = unless_empty(deltas);
        self.drafted = now;
    }
}

/// What events change in the conversation's items.
#[derive(Default)]
struct Changes {
    items: Vec<Item>,
    marked: Vec<Marked>,
    files: Vec<std::path::PathBuf>,
}

fn from_events(view: &View, events: &[Event], turn_ended: bool) -> Update {
    let mut changes = Changes::default();
    let mut aside = None;
    for event in events {
        match event {
            Event::Appended(entry) => changes.add(view, entry),
            Event::Aside(latest) => aside = Some(latest.clone()),
            Event::UnstoredError(text) => changes.items.push(Item {
                id: EntryId::random().item(),
                kind: ItemKind::Error,
                time: text::now(),
                text: text.clone(),
                ..Item::default()
            }),
            Event::Reset | Event::Deleted | Event::DraftChanged | Event::SettingsChanged | Event::Progress(_) => {}
            Event::Retry(_) | Event::Subagent { .. } => {}
        }
    }
    // A turn whose process was killed leaves calls that no longer run.
    if turn_ended {
        changes.items.extend(view.state.open_calls().iter().filter_map(|(id, _)| item(view, id, false)));
    }
    Update {
        items: unless_empty(changes.items),
        marked: unless_empty(changes.marked),
        review: events.iter().any(bears_on_review).then_some(true),
        changed_files: unless_empty(changes.files),
        aside,
        ..Update::default()
    }
}

fn bears_on_review(event: &Event) -> bool {
    let Event::Appended(entry) = event else { return false };
    matches!(entry.record, Record::Files(_) | Record::Kept(_) | Record::Set(Fact::Review(_)))
}

impl Changes {
    fn add(&mut self, view: &View, entry: &Entry) {
        let fresh = Outcomes { results: &HashMap::new(), stubbed: &|_| false, running: view.draft.is_some() };
        match &entry.record {
            Record::Result(result) => {
                let results = HashMap::from([(result.item.clone(), result.clone())]);
                if let Some(reply) = entry_of(view, &result.item) {
                    let calls = items::of(&view.state, &reply, &Outcomes { results: &results, ..fresh });
                    self.items.extend(calls.into_iter().filter(|item| item.id == result.item));
                }
                if result.diff.is_some() {
                    self.files.extend(result.files().map(|(file, _)| file.clone()));
                }
            }
            Record::Files(changes) => self.files.extend(changes.paths()),
            Record::Pin { item: id, .. } | Record::Drop { item: id, .. } => self.mark(item(view, id, false)),
            Record::Stub(stubs) => {
                for stub in stubs {
                    self.mark(item(view, &stub.result.item, stub.result.stubbed));
                }
            }
            Record::Summary { entry, .. } => self.items.extend(item(view, &entry.item(), false)),
            _ => self.items.extend(items::of(&view.state, entry, &fresh)),
        }
    }

    fn mark(&mut self, item: Option<Item>) {
        self.marked.extend(item.map(|Item { id, marks, actions, .. }| Marked { id, marks, actions }));
    }
}

/// The entry that an item is part of, from memory if it is still in the context.
fn entry_of(view: &View, item: &ItemId) -> Option<Arc<Entry>> {
    let id = EntryId::of(item)?;
    if let Some(live) = view.state.live.iter().rfind(|entry| entry.id() == id) {
        return Some(live.clone());
    }
    view.history().entry(id).inspect_err(|error| tracing::warn!("{error}")).ok()?.map(Arc::new)
}

/// An item as it now stands. A tool's output is there only while the context has all of it.
fn item(view: &View, id: &ItemId, stubbed: bool) -> Option<Item> {
    let results = view.state.live.iter().filter_map(|entry| match &entry.record {
        Record::Result(result) if result.item == *id => Some((id.clone(), result.clone())),
        _ => None,
    });
    let results: HashMap<_, _> = results.collect();
    let stubbed = stubbed || results.values().any(|result| result.stubbed);
    let outcomes = Outcomes { results: &results, stubbed: &|_| stubbed, running: view.draft.is_some() };
    let mut item = items::of(&view.state, &*entry_of(view, id)?, &outcomes).into_iter().find(|item| item.id == *id)?;
    if item.kind == ItemKind::Tool && (stubbed || results.is_empty()) {
        items::offer_output(&mut item);
    }
    Some(item)
}
