//! Reading a session's state without reading the dead part of its log.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::record::{Record, Stub, ToolResult};
use crate::{Entry, EntryId, History, Node, Result, State};

impl History {
    /// The state as it stood at the entry where this walk starts.
    ///
    /// It reads back to the last compaction, which restates the state, and then only what that compaction kept.
    pub fn state(&mut self) -> Result<State> {
        let mut stubs = HashMap::new();
        let mut undone = HashSet::new();
        let mut wanted = HashSet::new();
        let mut recent = Vec::new();
        while let Some(node) = self.step()? {
            let Some(entry) = self.read_unless_stubbed(node, &stubs)? else { continue };
            let mut note = |new: &[Stub]| stubs.extend(new.iter().map(|stub| (stub.entry, stub.result.clone())));
            match &entry.record {
                Record::Stub(new) => note(new),
                Record::Uncompact { entry } => _ = undone.insert(*entry),
                Record::Compaction(_) if undone.contains(&entry.id()) => continue,
                Record::Compaction(compaction) => {
                    note(&compaction.stubs);
                    wanted.extend(compaction.before.iter().chain(&compaction.after).copied());
                    recent.push(entry);
                    break;
                }
                _ => {}
            }
            recent.push(entry);
        }
        let mut state = State::default();
        while !wanted.is_empty()
            && let Some(node) = self.step()?
        {
            if wanted.remove(&node.head.id) {
                state.live.extend(self.read_unless_stubbed(node, &stubs)?);
            }
        }
        recent.iter().rev().for_each(|entry| state.apply(entry));
        Ok(state)
    }

    fn read_unless_stubbed(&mut self, node: Node, stubs: &HashMap<EntryId, ToolResult>) -> Result<Option<Arc<Entry>>> {
        let entry = match stubs.get(&node.head.id) {
            Some(result) => Some(Entry { head: node.head, record: Record::Result(result.clone()), at: node.at }),
            None => self.read(node)?,
        };
        Ok(entry.map(Arc::new))
    }
}
