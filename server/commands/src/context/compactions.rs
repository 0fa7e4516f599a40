//! The compactions in a session's context.

use tine_store::record::{Compaction, Record};
use tine_store::{Entry, EntryId, State};

/// Those that are not undone or summarized again, the latest last.
pub(super) fn in_force(state: &State) -> Vec<(&Entry, &Compaction)> {
    let mut found = Vec::new();
    for entry in &state.live {
        if let Record::Compaction(compaction) = &entry.record {
            found.push((&**entry, &**compaction));
        }
    }
    found.sort_by_key(|(entry, _)| entry.at);
    found
}

/// A compaction's summary, as the user last edited it.
pub(super) fn summary<'a>(state: &'a State, id: EntryId, compaction: &'a Compaction) -> &'a str {
    state.carried.summaries.get(&id).unwrap_or(&compaction.summary)
}
