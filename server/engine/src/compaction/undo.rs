//! Taking back what was done to shrink a request, when that did not help.

use std::collections::HashMap;
use std::sync::Arc;

use tine_session::{Result, Session};
use tine_store::State;
use tine_store::record::{Kind, Record, Stub};

/// Undoes the compactions and stubs that were made since `before`. All else that was stored meanwhile stays.
pub(super) async fn shrinking_since(session: &Session, before: Arc<State>) -> Result<()> {
    let undone = session.write(move |writer| {
        let newest = before.live.iter().map(|entry| entry.at).max().unwrap_or(0);
        let mut history = writer.history();
        while let Some(node) = history.step()?.filter(|node| node.at > newest) {
            if node.head.kind == Kind::Compaction && !before.carried.undone.contains(&node.head.id) {
                writer.append(Record::Uncompact { entry: node.head.id })?;
            }
        }
        let originals = originals(&before, writer.state());
        if !originals.is_empty() {
            writer.append(Record::Stub(originals))?;
        }
        Ok(())
    });
    undone.await
}

/// A stub is what is sent in a result's place, so one that holds the earlier result puts that back.
fn originals(before: &State, now: &State) -> Vec<Stub> {
    let present: HashMap<_, _> = now.live.iter().map(|entry| (entry.id(), &entry.record)).collect();
    let mut originals = Vec::new();
    for entry in &before.live {
        if let Record::Result(result) = &entry.record
            && present.get(&entry.id()).is_some_and(|record| **record != entry.record)
        {
            originals.push(Stub { entry: entry.id(), result: result.clone() });
        }
    }
    originals
}
