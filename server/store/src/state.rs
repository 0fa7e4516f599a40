//! A session's state: what its entries add up to. A live session and a resumed one share this one fold.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tine_model::{Call, Stop, cache};
use tine_protocol::{GrowthPoint, ItemId, SessionId};

use crate::record::{Carried, Compaction, Fact, Facts, Note, Pause, Record, Refused, Reply, Stub, Topic};
use crate::{Entry, EntryId, Head};

const REMEMBERED_FILES: usize = 100;
const REMEMBERED_PAUSES: usize = 12;
const GROWTH_POINTS: usize = 120;
const PROMPT_START: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct State {
    pub facts: Facts,
    pub carried: Carried,
    /// The prompts, notes, replies, results and compactions that make up the context, in order.
    pub live: Vec<Arc<Entry>>,
    /// The index in `live` from which thinking is still bound to the history before it.
    pub thinking_from: usize,
    /// The index in `live` from which replies come from the present model.
    pub model_from: usize,
    /// The index in `live` from which images are sent.
    pub images_from: usize,
    /// Changes whenever what is sent stops being an extension of what was sent before.
    pub rewrites: u64,
    pub anchor: Option<Anchor>,
    pub deleted: bool,
}

/// The provider's own count of the context, up to and with the first `entries` of `live`.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub entries: usize,
    pub tokens: u64,
}

impl State {
    pub fn apply(&mut self, entry: &Arc<Entry>) {
        match &entry.record {
            Record::Start(facts) => *self = Self { facts: (**facts).clone(), ..Self::default() },
            Record::Branch(facts) | Record::Rewind { facts, .. } => {
                if let Some(model) = &facts.model {
                    self.set(Fact::Model(model.clone()));
                }
                self.facts = (**facts).clone();
                self.carried.queue.clear();
                self.carried.held.clear();
                self.deleted = false;
            }
            Record::Deleted => self.deleted = true,
            Record::Set(fact) => self.set(fact.clone()),
            Record::Setup(setup) => {
                self.carried.setup = setup.clone();
                self.rewrite_prefix();
            }
            Record::Prompt(prompt) => {
                let carried = &mut self.carried;
                carried.queue.retain(|(id, _)| Some(*id) != prompt.queued);
                carried.prompts = carried.prompts.saturating_add(1).max(prompt.number);
                carried.last_prompt = prompt.text.trim().chars().take(PROMPT_START).collect();
                if carried.first_prompt.is_empty() {
                    carried.first_prompt.clone_from(&carried.last_prompt);
                }
                carried.unfinished = true;
                self.live.push(entry.clone());
            }
            Record::Note(_) => self.live.push(entry.clone()),
            Record::Reply(reply) => self.reply(entry, reply),
            Record::Result(result) => {
                self.facts.tool_calls = self.facts.tool_calls.saturating_add(1);
                remember(&mut self.carried.touched, result.files().map(|(file, _)| file.clone()));
                self.carried.unfinished &= !result.ends_turn;
                self.live.push(entry.clone());
            }
            Record::Files(files) => remember(&mut self.carried.changed, files.paths()),
            Record::Todos(todos) => self.carried.todos.clone_from(todos),
            Record::Plan(plan) => self.carried.plan = Some(plan.clone()),
            Record::Spend(spend) => self.facts.spent.entry(spend.model.clone()).or_default().add(&spend.spent),
            Record::Queue(prompt) => self.carried.queue.push((entry.id(), prompt.clone())),
            Record::Held { entry, reason: Some(reason) } => _ = self.carried.held.insert(*entry, *reason),
            Record::Held { entry, reason: None } => _ = self.carried.held.remove(entry),
            Record::Requeue { entry, text: None, .. } => {
                self.carried.queue.retain(|(id, _)| id != entry);
                self.carried.held.remove(entry);
            }
            Record::Requeue { entry, text: Some(text), with } => {
                if let Some((_, prompt)) = self.carried.queue.iter_mut().find(|(id, _)| id == entry) {
                    if let Some(with) = with {
                        prompt.clone_from(with);
                    }
                    prompt.text.clone_from(text);
                }
            }
            Record::Pin { item, on } => toggle(&mut self.carried.pins, item, *on),
            Record::Drop { item, on } => {
                toggle(&mut self.carried.dropped, item, *on);
                self.rewrite_prefix();
            }
            Record::Stub(stubs) => {
                self.stub(stubs);
                self.rewrite_prefix();
            }
            Record::Compaction(compaction) => self.compact(entry, compaction),
            Record::Summary { entry, text } => {
                self.carried.summaries.insert(*entry, text.clone());
                self.rewrite_prefix();
            }
            Record::Uncompact { entry } => {
                self.carried.undone.insert(*entry);
                self.rewrite_prefix();
            }
            Record::Shed { entry } => {
                if let Some(index) = self.live.iter().position(|live| live.id() == *entry) {
                    self.images_from = self.images_from.max(index + 1);
                }
                self.rewrite_prefix();
            }
            Record::Refused(refused) => {
                if *refused == Refused::Images {
                    self.images_from = self.live.len();
                }
                self.rewrite_prefix();
            }
            Record::Kept(_)
            | Record::Notice(_)
            | Record::Answer(_)
            | Record::Cancel
            | Record::Order(_)
            | Record::Unknown => {}
        }
    }

    /// Applies a record that is not stored, to see what the state would be with it. Its entry's id is zero.
    pub fn suppose(&mut self, session: &SessionId, record: Record) {
        let head = Head {
            id: EntryId(0),
            session: session.clone(),
            parent: None,
            parent_at: None,
            n: 0,
            time: 0,
            order: None,
            kind: record.kind(),
        };
        self.apply(&Arc::new(Entry { head, record, at: 0 }));
    }

    /// The calls of the last reply that have no result yet.
    pub fn open_calls(&self) -> Vec<(ItemId, &Call)> {
        let mut answered = Vec::new();
        for entry in self.live.iter().rev() {
            match &entry.record {
                Record::Result(result) => answered.push(&result.item),
                Record::Reply(reply) => {
                    let calls = reply.message.calls().enumerate().map(|(index, call)| (entry.id().part(index), call));
                    return calls.filter(|(item, _)| !answered.contains(&item)).collect();
                }
                _ => {}
            }
        }
        Vec::new()
    }

    /// Every note in the context, oldest first.
    pub fn notes(&self) -> impl DoubleEndedIterator<Item = &Note> {
        self.live.iter().flat_map(|entry| match &entry.record {
            Record::Note(note) => std::slice::from_ref(note),
            Record::Prompt(prompt) => &prompt.attached[..],
            Record::Compaction(compaction) => &compaction.notes[..],
            _ => &[],
        })
    }

    /// What the model was last told under this topic and label.
    pub fn told(&self, topic: Topic, label: &str) -> Option<&Note> {
        self.notes().rfind(|note| note.topic == topic && note.label == label)
    }

    /// Its name, else its title, else its first prompt.
    pub fn label(&self) -> String {
        crate::catalog::label(&self.facts, &self.carried.first_prompt)
    }

    /// Those of `entries` that are stubbed.
    pub fn stubs(&self, entries: impl Fn(EntryId) -> bool) -> Vec<Stub> {
        let stubs = self.live.iter().filter(|entry| entries(entry.id())).filter_map(|entry| match &entry.record {
            Record::Result(result) if result.stubbed => Some(Stub { entry: entry.id(), result: result.clone() }),
            _ => None,
        });
        stubs.collect()
    }

    /// What is sent next is no longer an extension of what was sent before.
    fn rewrite_prefix(&mut self) {
        self.thinking_from = self.live.len();
        self.rewrites += 1;
        self.anchor = None;
    }

    fn set(&mut self, fact: Fact) {
        if let Fact::Model(model) = &fact
            && !self.facts.model.as_ref().is_some_and(|old| old.is_same(model))
        {
            self.rewrite_prefix();
            (self.model_from, self.images_from, self.carried.scale) = (self.live.len(), 0, None);
        }
        self.facts.set(fact);
    }

    fn reply(&mut self, entry: &Arc<Entry>, reply: &Reply) {
        let notes = self.live.iter().rev().take(reply.late).take_while(|entry| matches!(entry.record, Record::Note(_)));
        let index = self.live.len() - notes.count();
        self.live.insert(index, entry.clone());
        let message = &reply.message;
        self.carried.unfinished =
            message.calls().next().is_some() || !matches!(message.stop, Stop::End | Stop::Refusal);
        self.note_cache_use(entry.head.time, reply);
        self.carried.last_reply = entry.head.time;
        if !message.blocks.is_empty() || message.usage.is_some() {
            self.facts.spent.entry(reply.model.clone()).or_default().add(&reply.spent());
        }
        if let Some(usage) = message.usage.filter(|usage| usage.prompt() > 0 && reply.estimate > 0) {
            let tokens = usage.prompt().saturating_add(usage.output);
            self.anchor = Some(Anchor { entries: index + 1, tokens });
            // Three decimals survive a trip through the log unchanged.
            self.carried.scale = Some((usage.prompt() as f64 / reply.estimate as f64 * 1e3).round() / 1e3);
            self.grow(GrowthPoint { tokens, compaction: false });
        }
        if reply.stale {
            self.rewrite_prefix();
        }
    }

    fn note_cache_use(&mut self, time: i64, reply: &Reply) {
        let carried = &mut self.carried;
        let millis = reply.asked_at(time).saturating_sub(carried.last_reply);
        if carried.last_reply > 0 && millis > cache::FIVE_MINUTES {
            carried.pauses.push(Pause { prompt: carried.prompts, millis });
            if carried.pauses.len() > REMEMBERED_PAUSES {
                carried.pauses.remove(0);
            }
        }
        if let Some(usage) = reply.message.usage.filter(|usage| usage.cache_write > 0) {
            carried.cached_for_an_hour = usage.cache_write_hour > 0;
        }
    }

    fn grow(&mut self, point: GrowthPoint) {
        let growth = &mut self.carried.growth;
        if growth.len() >= GROWTH_POINTS {
            let thinned = growth.chunks(2).filter_map(|pair| pair.iter().max_by_key(|point| point.compaction));
            *growth = thinned.cloned().collect();
        }
        growth.push(point);
    }

    fn stub(&mut self, stubs: &[Stub]) {
        let stubs: HashMap<_, _> = stubs.iter().map(|stub| (stub.entry, &stub.result)).collect();
        for entry in &mut self.live {
            if let Some(&result) = stubs.get(&entry.id()) {
                let record = Record::Result(result.clone());
                *entry = Arc::new(Entry { head: entry.head.clone(), record, at: entry.at });
            }
        }
    }

    fn compact(&mut self, entry: &Arc<Entry>, compaction: &Compaction) {
        let old: HashMap<_, _> = self.live.iter().map(|entry| (entry.id(), entry)).collect();
        let kept = |ids: &[EntryId]| ids.iter().filter_map(|id| old.get(id).copied().cloned()).collect::<Vec<_>>();
        let live = [kept(&compaction.before), vec![entry.clone()], kept(&compaction.after)].concat();
        let index = |foreign: Option<EntryId>| live.iter().position(|entry| Some(entry.id()) == foreign);
        *self = Self {
            facts: compaction.facts.clone(),
            carried: compaction.carried.clone(),
            model_from: index(compaction.last_foreign).map_or(0, |index| index + 1),
            images_from: index(compaction.last_imageless).map_or(0, |index| index + 1),
            live,
            ..Self::default()
        };
        self.stub(&compaction.stubs);
        self.rewrite_prefix();
        self.grow(GrowthPoint { tokens: compaction.tokens_after, compaction: true });
    }

    /// Fills in the part of a compaction that repeats the present state.
    pub fn restate(&self, compaction: &mut Compaction) {
        let kept: std::collections::HashSet<_> = compaction.before.iter().chain(&compaction.after).copied().collect();
        let last_kept = |end: usize| self.live[..end].iter().map(|entry| entry.id()).rfind(|id| kept.contains(id));
        compaction.last_foreign = last_kept(self.model_from);
        compaction.last_imageless = last_kept(self.images_from);
        compaction.stubs = self.stubs(|id| kept.contains(&id));
        compaction.facts = self.facts.clone();
        compaction.carried = self.carried.clone();
    }
}

fn toggle(set: &mut std::collections::BTreeSet<ItemId>, item: &ItemId, on: bool) {
    if on {
        set.insert(item.clone());
    } else {
        set.remove(item);
    }
}

fn remember(files: &mut Vec<PathBuf>, paths: impl Iterator<Item = PathBuf>) {
    for path in paths {
        files.retain(|known| known.as_os_str() != path.as_os_str());
        files.push(path);
        if files.len() > REMEMBERED_FILES {
            files.remove(0);
        }
    }
}
