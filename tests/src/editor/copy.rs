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
    state.seq = update.seq;
    state.items.retain(|item| !update.removed.iter().flatten().any(|id| *id == item.id));
    for item in update.items.iter().flatten() {
        match state.items.iter_mut().rfind(|old| old.id == item.id) {
            Some(old) => *old = item.clone(),
            None => state.items.push(item.clone()),
        }
    }
    for delta in update.deltas.iter().flatten() {
        let item = state.items.iter_mut().rfind(|item| item.id == delta.id);
        item.ok_or(format!("update {} has a delta for the unknown item {}", update.seq, delta.id))?.text += &delta.text;
    }
    for marked in update.marked.iter().flatten() {
        if let Some(item) = state.items.iter_mut().rfind(|item| item.id == marked.id) {
            (item.marks, item.actions) = (marked.marks.clone(), marked.actions.clone());
        }
    }
    replace(&mut state.status, &update.status);
    replace(&mut state.activity, &update.activity);
    replace(&mut state.session, &update.session);
    replace(&mut state.gauge, &update.gauge);
    replace(&mut state.todos, &update.todos);
    replace(&mut state.queue, &update.queue);
    replace(&mut state.approvals, &update.approvals);
    Ok(Applied::Done)
}

fn replace<T: Clone>(field: &mut T, new: &Option<T>) {
    if let Some(new) = new {
        field.clone_from(new);
    }
}
