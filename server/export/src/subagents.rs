//! The subagents that each session started. They go into its bundle, and are deleted with it.

use std::collections::HashMap;

use tine_protocol::SessionId;
use tine_store::catalog::Row;
use tine_store::record::Origin;

pub struct Subagents<'a>(HashMap<&'a SessionId, Vec<&'a SessionId>>);

impl<'a> Subagents<'a> {
    pub fn among(rows: &'a [Row]) -> Self {
        let mut started = HashMap::<_, Vec<_>>::new();
        for row in rows.iter().filter(|row| row.origin == Origin::Subagent) {
            if let Some(parent) = &row.parent {
                started.entry(parent).or_default().push(&row.id);
            }
        }
        Self(started)
    }

    /// The session's subagents, and those that they started in turn.
    pub fn of(&self, session: &SessionId) -> Vec<SessionId> {
        let mut found = vec![session];
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            let started = self.0.get(parent).into_iter().flatten().copied();
            found.extend(started.filter(|id| *id != session));
            next += 1;
        }
        found.into_iter().skip(1).cloned().collect()
    }
}
