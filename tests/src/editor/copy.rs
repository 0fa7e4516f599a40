//! A frontend's copy of a session, kept current by the protocol's own rules.

use tine_protocol::{Snapshot, Update};

#[derive(Default)]
pub struct Copy {
    /// `None` before the first snapshot, after a reset, and once the session is closed.
    pub state: Option<Snapshot>,
    pub updates: Vec<Update>,
}

pub enum Applied {
    Done,
    NeedsSnapshot,
}

impl Copy {
    /// The server must send a snapshot before any update that follows it.
    pub fn install(&mut self, snapshot: Snapshot) -> Result<Applied, String> {
        if let Some(update) = self.updates.last().filter(|update| update.seq > snapshot.seq) {
            return Err(format!("update {} overtook the snapshot at {}", update.seq, snapshot.seq));
        }
        self.state = Some(snapshot);
        Ok(Applied::Done)
    }

    pub fn update(&mut self, update: Update) -> Result<Applied, String> {
        let applied = self.state.as_mut().map_or(Ok(Applied::Done), |state| apply(state, &update));
        self.updates.push(update);
        if let Ok(Applied::NeedsSnapshot) = applied {
            self.state = None;
        }
        applied
    }

    pub fn close(&mut self) {
        self.state = None;
    }
}

fn apply(state: &mut Snapshot, update: &Update) -> Result<Applied, String> {
    if update.seq <= state.seq {
        return Ok(Applied::Done);
    }
    if update.seq != state.seq + 1 {
        return Err(format!("update {} follows {}", update.seq, state.seq));
    }
    if update.reset == Some(true) {
        return Ok(Applied::NeedsSnapshot);
    }
    state.apply(update.clone());
    match update.deltas.iter().flatten().find(|delta| !state.items.iter().any(|item| item.id == delta.id)) {
        Some(delta) => Err(format!("update {} has a delta for the unknown item {}", update.seq, delta.id)),
        None => Ok(Applied::Done),
    }
}
