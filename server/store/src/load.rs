//! Reading a session's state without reading the dead part of its log.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use crate::beside::beside;
use crate::record::{Kind, Record, Stub, ToolResult};
use crate::{Entry, EntryId, History, Node, Result, State};

/// Entries that one thread parses at a stretch. A context with fewer is not worth a second thread.
const BATCH: usize = 256;

impl History {
    /// The state as it stood at the entry where this walk starts.
    ///
    /// It reads back to the last compaction, which restates the state, and then only what that compaction kept.
    pub fn state(&mut self) -> Result<State> {
        let reader = self.from(None);
        let walk = Mutex::new(Walk::new(self));
        let next = || walk.lock().unwrap_or_else(PoisonError::into_inner).batch();
        let read_on = |mut batch: Vec<Needed>| {
            let (mut reader, mut entries) = (reader.clone(), Vec::new());
            while !batch.is_empty() {
                if batch.len() == BATCH {
                    grow_heap();
                }
                for needed in batch {
                    entries.extend(needed.read(&mut reader)?.map(Arc::new));
                }
                batch = next()?;
            }
            Ok((reader, entries))
        };
        let first = next()?;
        let parts: Vec<Result<_>> = match first.len() {
            BATCH => <[_; 2]>::from(beside(|| read_on(first), || read_on(next()?))).into(),
            _ => vec![read_on(first)],
        };
        let compaction = walk.into_inner().unwrap_or_else(PoisonError::into_inner).compaction;
        let mut entries = Vec::new();
        for part in parts {
            let (reader, part) = part?;
            self.take_damage_of(reader);
            entries.extend(part);
        }
        // A parent always lies before its child.
        entries.sort_by_key(|entry| entry.at);
        let recent = entries.split_off(entries.partition_point(|entry| Some(entry.at) < compaction));
        let mut state = State { live: entries, ..State::default() };
        recent.iter().for_each(|entry| state.apply(entry));
        Ok(state)
    }
}

/// Makes room for a batch in a few steps. glibc grows a thread's heap by only what is asked for, with a system call each
/// time, and keeps the room when it is freed. A larger block would be mapped apart from the heap.
fn grow_heap() {
    std::hint::black_box([(); 3].map(|()| Vec::<u8>::with_capacity(120 << 10)));
}

enum Needed {
    Read(Box<Entry>),
    Unread(Node),
}

impl Needed {
    fn read(self, reader: &mut History) -> Result<Option<Entry>> {
        match self {
            Self::Read(entry) => Ok(Some(*entry)),
            Self::Unread(node) => reader.read(node),
        }
    }
}

/// Finds the entries that a state needs, and parses only those that say which.
struct Walk<'a> {
    history: &'a mut History,
    stubs: HashMap<EntryId, ToolResult>,
    undone: HashSet<EntryId>,
    /// The offset of the compaction in force, once it is found.
    compaction: Option<u64>,
    /// What that compaction kept, and is yet to be found.
    kept: HashSet<EntryId>,
}

impl<'a> Walk<'a> {
    fn new(history: &'a mut History) -> Self {
        let (stubs, undone, compaction, kept) = Default::default();
        Self { history, stubs, undone, compaction, kept }
    }

    /// Empty at the end.
    fn batch(&mut self) -> Result<Vec<Needed>> {
        let mut batch = Vec::new();
        while batch.len() < BATCH
            && (self.compaction.is_none() || !self.kept.is_empty())
            && let Some(node) = self.history.step()?
        {
            batch.extend(self.needed(node)?);
        }
        Ok(batch)
    }

    fn needed(&mut self, node: Node) -> Result<Option<Needed>> {
        if self.compaction.is_some() && !self.kept.remove(&node.head.id) {
            return Ok(None);
        }
        if let Some(result) = self.stubs.remove(&node.head.id) {
            let entry = Entry { head: node.head, record: Record::Result(result), at: node.at };
            return Ok(Some(Needed::Read(Box::new(entry))));
        }
        if self.compaction.is_some() || !matches!(node.head.kind, Kind::Stub | Kind::Uncompact | Kind::Compaction) {
            return Ok(Some(Needed::Unread(node)));
        }
        let Some(entry) = self.history.read(node)? else { return Ok(None) };
        let mut note = |new: &[Stub]| self.stubs.extend(new.iter().map(|stub| (stub.entry, stub.result.clone())));
        match &entry.record {
            Record::Stub(new) => note(new),
            Record::Uncompact { entry } => _ = self.undone.insert(*entry),
            Record::Compaction(_) if self.undone.contains(&entry.id()) => return Ok(None),
            Record::Compaction(compaction) => {
                note(&compaction.stubs);
                self.kept.extend(compaction.before.iter().chain(&compaction.after));
                self.compaction = Some(entry.at);
            }
            _ => {}
        }
        Ok(Some(Needed::Read(Box::new(entry))))
    }
}
