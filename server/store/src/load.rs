//! Reading a session's state without reading the dead part of its log.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::record::{Compaction, Record, Stub, ToolResult};
use crate::{Entry, EntryId, History, Node, Result, State};

impl History {
    /// The state as it stood at the entry where this walk starts.
    ///
    /// It reads back to the last compaction, which restates the state, and then only what that compaction kept.
    pub fn state(&mut self) -> Result<State> {
        let mut walk = Walk::new(self);
        let mut entries = Vec::new();
        while let Some(entry) = walk.next_needed()? {
            entries.push(Arc::new(entry));
        }
        entries.reverse();
        let compaction = walk.compaction;
        let recent = entries.split_off(entries.partition_point(|entry| Some(entry.at) < compaction));
        let mut state = State { live: entries, ..State::default() };
        for entry in &recent {
            state.apply(entry);
            if let Record::Uncompact { entry } = &entry.record
                && let Some(compaction) = walk.skipped.get(entry)
            {
                restore_scale(&mut state, compaction);
            }
        }
        Ok(state)
    }
}

/// Replies since an undone compaction measured a far smaller context. The scale from before it fits what is back.
fn restore_scale(state: &mut State, undone: &Compaction) {
    if let (Some(now), Some(then)) = (&state.facts.model, &undone.facts.model)
        && now.is_same(then)
    {
        state.carried.scale = undone.carried.scale.or(state.carried.scale);
    }
}

/// Reads the entries that a state needs, newest first, and only the heads of the others.
struct Walk<'a> {
    history: &'a mut History,
    stubs: HashMap<EntryId, ToolResult>,
    undone: HashSet<EntryId>,
    /// The undone compactions that the walk has passed.
    skipped: HashMap<EntryId, Compaction>,
    /// The offset of the compaction in force, once it is found.
    compaction: Option<u64>,
    /// What that compaction kept, and is yet to be found.
    kept: HashSet<EntryId>,
}

impl<'a> Walk<'a> {
    fn new(history: &'a mut History) -> Self {
        Self {
            history,
            stubs: HashMap::new(),
            undone: HashSet::new(),
            skipped: HashMap::new(),
            compaction: None,
            kept: HashSet::new(),
        }
    }

    fn next_needed(&mut self) -> Result<Option<Entry>> {
        while (self.compaction.is_none() || !self.kept.is_empty())
            && let Some(node) = self.history.step()?
        {
            if let Some(entry) = self.read_if_needed(node)? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn read_if_needed(&mut self, node: Node) -> Result<Option<Entry>> {
        if self.compaction.is_some() && !self.kept.remove(&node.head.id) {
            return Ok(None);
        }
        if let Some(result) = self.stubs.remove(&node.head.id) {
            let entry = Entry { head: node.head, record: Record::Result(result), at: node.at };
            return Ok(Some(entry));
        }
        let Some(entry) = self.history.read(node)? else { return Ok(None) };
        if self.compaction.is_some() {
            return Ok(Some(entry));
        }
        let mut note = |new: &[Stub]| self.stubs.extend(new.iter().map(|stub| (stub.entry, stub.result.clone())));
        match &entry.record {
            Record::Stub(new) => note(new),
            Record::Uncompact { entry } => _ = self.undone.insert(*entry),
            Record::Compaction(compaction) if self.undone.contains(&entry.id()) => {
                self.skipped.insert(entry.id(), Compaction::clone(compaction));
                return Ok(None);
            }
            Record::Compaction(compaction) => {
                note(&compaction.stubs);
                self.kept.extend(compaction.before.iter().chain(&compaction.after));
                self.compaction = Some(entry.at);
            }
            _ => {}
        }
        Ok(Some(entry))
    }
}
