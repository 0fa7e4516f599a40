//! Keeping a frontend's copy of a session current: one snapshot, then what changed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tine_protocol::*;
use tine_store::record::{Fact, Record};
use tine_store::{Entry, EntryId, News};

use super::Inner;
use super::items::{self, Outcomes};
use crate::models::Terms;
use crate::{Result, Session, context, sessions, text};

/// What the frontend has.
#[derive(Default)]
pub(super) struct Shown {
    info: SessionInfo,
    status: Status,
    activity: String,
    gauge: Gauge,
    todos: Vec<Todo>,
    queue: Vec<QueuedPrompt>,
    approvals: Vec<Approval>,
    drafted: Vec<Item>,
    /// What the gauge was measured against.
    terms: Option<Terms>,
}

/// `Some(now)` if it differs from what was shown, which it then replaces.
fn changed<T: Clone + PartialEq>(shown: &mut T, now: T) -> Option<T> {
    (*shown != now).then(|| {
        shown.clone_from(&now);
        now
    })
}

impl Session {
    /// Its present state. From now on the frontend gets its updates.
    pub fn follow(self: &Arc<Self>, focus: Option<ItemId>) -> Result<Snapshot> {
        self.agent.watch()?;
        // A session can be read even when its settings or its folder cannot.
        let mut notices: Vec<_> =
            self.configure().and_then(|_| self.measured()).err().map(|e| e.to_string()).into_iter().collect();
        self.refresh()?;
        notices.extend(self.take_warnings());
        let mut inner = self.inner();
        let (state, running) = (inner.stored.state().clone(), inner.draft.is_some());
        let mut page =
            items::last_page(&state, &mut inner.stored.history(), running, focus.as_ref().and_then(EntryId::of))?;
        let mut shown = Shown::default();
        for item in inner.describe(&mut shown, &News::default()).items.unwrap_or_default() {
            match page.items.iter_mut().find(|stored| stored.id == item.id) {
                Some(stored) => *stored = item,
                None => page.items.push(item),
            }
        }
        let snapshot = Snapshot {
            session: shown.info.clone(),
            items: page.items,
            older: page.older,
            seq: inner.seq,
            status: shown.status,
            activity: shown.activity.clone(),
            gauge: shown.gauge.clone(),
            todos: shown.todos.clone(),
            queue: shown.queue.clone(),
            approvals: shown.approvals.clone(),
            focus,
            notice: (!notices.is_empty()).then(|| notices.join("\n\n")),
            actions: Vec::new(),
        };
        inner.shown = Some(shown);
        drop(inner);
        if self.agent.followed.insert(self.id.clone(), self.clone()).is_none() {
            crate::work::on_follow(self);
            crate::extend::on_follow(self);
        }
        Ok(snapshot)
    }

    pub fn unfollow(&self) {
        self.inner().shown = None;
        self.agent.followed.remove(&self.id);
    }

    pub fn is_followed(&self) -> bool {
        self.inner().shown.is_some()
    }

    pub fn info(&self) -> SessionInfo {
        self.inner().info()
    }

    /// Sends the frontend something that is not in the log.
    pub fn announce(&self, update: Update) {
        let mut inner = self.inner();
        if inner.shown.is_some() {
            self.send(&mut inner, update);
        }
    }

    fn send(&self, inner: &mut Inner, update: Update) {
        if update != Update::default() {
            inner.seq += 1;
            self.agent.updates_sent.fetch_add(1, Ordering::Relaxed);
            // With the frontend gone there is nobody to tell.
            _ = self.agent.updates.send(Update { session_id: self.id.clone(), seq: inner.seq, ..update });
        }
    }

    /// Acts on new entries, and tells the frontend what changed.
    pub(super) fn publish(&self, inner: &mut Inner) {
        let news = inner.stored.take_news();
        for entry in &news.entries {
            inner.taps.retain(|tap| tap.send(entry.clone()).is_ok());
            match (&entry.record, &mut inner.holding) {
                (Record::Cancel, Some(holding)) => holding.cancel.cancel(),
                (Record::Answer(answer), Some(holding)) => {
                    if let Some(asker) = holding.answers.remove(&answer.approval) {
                        // The asker is gone if its turn was stopped.
                        _ = asker.send(answer.clone());
                    }
                }
                (Record::Set(Fact::Mode(_)), _) => inner.settings.bypass = false,
                (Record::Set(Fact::Model(_)), None) => inner.reload_terms(&self.agent),
                _ => {}
            }
        }
        if let Some(mut shown) = inner.shown.take() {
            let update = inner.describe(&mut shown, &news);
            inner.shown = Some(shown);
            self.send(inner, update);
        }
        self.changed.send_replace(());
    }
}

impl Inner {
    fn info(&self) -> SessionInfo {
        let state = self.stored.state();
        let facts = &state.facts;
        let stored = self.stored.log_path().is_some() && (state.standing.prompts > 0 || facts.name.is_some());
        let cut_short = state.standing.unfinished && self.draft.is_none();
        SessionInfo {
            id: self.stored.id().clone(),
            name: facts.name.clone(),
            label: state.label(),
            folder: facts.place.folder.clone(),
            model: facts.model.as_ref().map_or_else(|| self.settings.terms.model.clone(), |model| model.name.clone()),
            mode: self.mode(),
            parent: facts.parent.clone(),
            resume_command: stored.then(|| sessions::resume_command(self.stored.id())),
            resume_turn: cut_short.then(|| Action::new("continue", "Continue", "/continue")),
        }
    }

    fn describe(&self, shown: &mut Shown, news: &News) -> Update {
        if !self.stored.exists() {
            return Update { deleted: Some(true), ..Update::default() };
        }
        let state = self.stored.state();
        let ended = shown.status != Status::Idle && self.draft.is_none();
        let mut update =
            if news.reset { Update { reset: Some(true), ..Update::default() } } else { self.entries(news, ended) };
        self.drafted(shown, &mut update);
        let draft = self.draft.as_ref();
        let terms = &self.settings.terms;
        if changed(&mut shown.terms, Some(terms.clone())).is_some() || !news.entries.is_empty() || news.reset {
            update.gauge = changed(&mut shown.gauge, context::gauge(self.measured(), terms));
        }
        Update {
            session: changed(&mut shown.info, self.info()),
            status: changed(&mut shown.status, self.status()),
            activity: changed(
                &mut shown.activity,
                draft.map(|draft| text::line(&draft.activity, 200)).unwrap_or_default(),
            ),
            todos: changed(&mut shown.todos, state.standing.todos.clone()),
            queue: changed(&mut shown.queue, super::queue::describe(&state.standing, draft.is_some())),
            approvals: changed(&mut shown.approvals, draft.map(|draft| draft.approvals.clone()).unwrap_or_default()),
            ..update
        }
    }

    /// The entry with this id, from memory if it is still in the context.
    fn entry(&self, id: Option<EntryId>) -> Option<Arc<Entry>> {
        let live = self.stored.state().live.iter().rfind(|entry| Some(entry.id()) == id).cloned();
        let stored = || self.stored.history().entry(id?).inspect_err(|error| tracing::warn!("{error}")).ok()?;
        live.or_else(|| stored().map(Arc::new))
    }

    /// An item as it now stands, but for a tool's output.
    fn item(&self, id: &ItemId, stubbed: bool) -> Option<Item> {
        let state = self.stored.state();
        let results = state.live.iter().filter_map(|entry| match &entry.record {
            Record::Result(result) if result.item == *id => Some((id.clone(), result.clone())),
            _ => None,
        });
        let results: HashMap<_, _> = results.collect();
        let stubbed = stubbed || results.values().any(|result| result.stubbed);
        let outcomes = Outcomes { results: &results, stubbed: &|_| stubbed, running: self.draft.is_some() };
        let mut item =
            items::of(state, &*self.entry(EntryId::of(id))?, &outcomes).into_iter().find(|item| item.id == *id)?;
        if item.kind == ItemKind::Tool && (stubbed || results.is_empty()) {
            item.actions.retain(|action| action.id != "output");
            item.actions.push(Action::new("output", "Show all", format!("/output {id}")));
        }
        Some(item)
    }

    fn entries(&self, news: &News, ended: bool) -> Update {
        let state = self.stored.state();
        let (mut items, mut marked, mut files) = (Vec::new(), Vec::new(), Vec::<PathBuf>::new());
        let mut mark = |item: Option<Item>| {
            marked.extend(item.map(|Item { id, marks, actions, .. }| Marked { id, marks, actions }))
        };
        let fresh = Outcomes { results: &HashMap::new(), stubbed: &|_| false, running: self.draft.is_some() };
        for entry in &news.entries {
            match &entry.record {
                Record::Result(result) => {
                    let results = HashMap::from([(result.item.clone(), result.clone())]);
                    let reply = self.entry(EntryId::of(&result.item));
                    let all = reply.map(|reply| items::of(state, &reply, &Outcomes { results: &results, ..fresh }));
                    items.extend(all.unwrap_or_default().into_iter().filter(|item| item.id == result.item));
                    files.extend(result.file.clone().filter(|_| result.diff.is_some()));
                }
                Record::Files(changes) => files.extend(changes.paths()),
                Record::Pin { item, .. } | Record::Drop { item, .. } => mark(self.item(item, false)),
                Record::Stub(stubs) => stubs.iter().for_each(|stub| mark(self.item(&stub.result.item, true))),
                Record::Summary { entry, .. } => items.extend(self.item(&entry.item(), false)),
                _ => items.extend(items::of(state, entry, &fresh)),
            }
        }
        if ended {
            items.extend(state.open_calls().iter().filter_map(|(id, _)| self.item(id, false)));
        }
        Update { items: some(items), marked: some(marked), changed_files: some(files), ..Update::default() }
    }

    /// Adds what changed in the draft.
    fn drafted(&self, shown: &mut Shown, update: &mut Update) {
        let is_open = items::open_test(self.stored.state());
        let now: Vec<_> =
            self.draft.iter().flat_map(|draft| &draft.items).filter(|item| is_open(item)).cloned().collect();
        let mut items = update.items.take().unwrap_or_default();
        let void = |old: &&Item| old.kind != ItemKind::Tool && now.iter().chain(&items).all(|item| item.id != old.id);
        update.removed = some(shown.drafted.iter().filter(void).map(|old| old.id.clone()).collect());
        let mut deltas = Vec::new();
        for item in &now {
            let old = shown.drafted.iter().find(|old| old.id == item.id);
            match old.and_then(|old| item.text.strip_prefix(&old.text)) {
                Some("") => {}
                Some(text) => deltas.push(Delta { id: item.id.clone(), text: text.to_owned() }),
                None => items.push(item.clone()),
            }
        }
        (update.items, update.deltas, shown.drafted) = (some(items), some(deltas), now);
    }
}

fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}
