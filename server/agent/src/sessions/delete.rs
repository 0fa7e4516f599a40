//! Deleting a session, with its subagents, long output and checkpoints.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Menu, MenuRow, Outcome, SessionId};
use tine_store::catalog::Row;
use tine_store::record::{Facts, Origin};
use tine_store::{EntryId, Family};

use super::commands::{called, target};
use super::output;
use crate::branches::worktree;
use crate::commands::Invocation;
use crate::{Agent, Error, Result, Session, rewind, text};

/// The subagents that each session started.
pub struct Subagents<'a>(HashMap<&'a SessionId, Vec<&'a SessionId>>);

impl<'a> Subagents<'a> {
    pub fn among(rows: &'a [Row]) -> Self {
        let mut started = HashMap::<_, Vec<_>>::new();
        for row in rows.iter().filter(|row| row.origin == Origin::Subagent) {
            row.parent.iter().for_each(|parent| started.entry(parent).or_default().push(&row.id));
        }
        Self(started)
    }

    /// With those that they started.
    pub fn of(&self, session: &SessionId) -> Vec<SessionId> {
        let (mut found, mut next) = (vec![session.clone()], 0);
        while let Some(started) = found.get(next).map(|parent| self.0.get(parent)) {
            found.extend(started.into_iter().flatten().copied().filter(|id| *id != session).cloned());
            next += 1;
        }
        found.split_off(1)
    }
}

/// Comes before any deletion, since what a crash left of a session's calls has to go with it. Gives the news that
/// the user must hear, if files were put back.
pub(super) fn prepare(agent: &Arc<Agent>, folder: &Path) -> Result<Option<String>> {
    super::check_persists(agent)?;
    rewind::recover(agent, folder)
}

/// Gives the news of [`prepare`].
pub fn delete(session: &Arc<Session>) -> Result<Option<String>> {
    let agent = &session.agent;
    let recovered = prepare(agent, &session.folder())?;
    session.refresh()?;
    if session.status() != tine_protocol::Status::Idle {
        return Err(Error::Busy);
    }
    worktree::check_removable(session)?;
    let (rows, doomed) = (agent.store.catalog()?.rows, [(&session.id, session.state().facts.clone())]);
    let deleted = remove(agent, &doomed, &Subagents::among(&rows), &HashMap::new());
    deleted.and(agent.store.purge_catalog().map_err(Into::into)).map(|()| recovered)
}

/// Deletes sessions of one family at one stroke, unless any has gone on from its entry in `last`. The caller has checked
/// their worktrees, and purges the catalog.
pub(super) fn remove(
    agent: &Arc<Agent>,
    doomed: &[(&SessionId, Facts)],
    subagents: &Subagents<'_>,
    last: &HashMap<&SessionId, EntryId>,
) -> Result<()> {
    let Some((first, facts)) = doomed.first() else { return Ok(()) };
    let ids = doomed.iter().flat_map(|(id, _)| subagents.of(id).into_iter().chain([SessionId::clone(id)]));
    // Their own log goes last, so that no subagent outlives them after a crash.
    let (own, mut families) = (Family::of(first), BTreeMap::<_, HashSet<_>>::new());
    for (family, id) in ids.filter_map(|id| Some((Family::of(&id)?, id))) {
        families.entry((Some(&family) == own.as_ref(), family)).or_default().insert(id);
    }
    let is_branch = doomed.iter().any(|(_, facts)| facts.parent.is_some());
    for ((_, family), ids) in &families {
        let erase_the_rest = |staying| {
            output::release(agent, family, ids, is_branch)?;
            rewind::release(agent, family, staying, &facts.place.folder)
        };
        if !agent.store.delete(family, ids, last, erase_the_rest)? {
            return Err(Error::Busy);
        }
        agent.sessions().iter().filter(|open| ids.contains(&open.id)).for_each(|open| open.wake());
    }
    doomed.iter().try_for_each(|(_, facts)| worktree::remove_if_unused(agent, facts))
}

pub(super) fn said_after(recovered: Option<String>, text: &str) -> Outcome {
    Outcome::say(recovered.map_or_else(|| text.to_owned(), |news| format!("{news}\n\n{text}")))
}

/// `/delete [--yes]`
pub(super) fn command(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    let (id, name) = (&session.id, called(&session));
    match call.arguments.as_str() {
        "--yes" | "-y" => delete(&session).map(|recovered| said_after(recovered, &format!("Deleted {name}."))),
        "--no" => Ok(Outcome::say(format!("Kept {name}."))),
        "" => {
            worktree::check_removable(&session)?;
            let rows = vec![
                MenuRow::new("Keep it", format!("/delete --session {id} --no")),
                MenuRow::new("Delete it", format!("/delete --session {id} --yes"))
                    .described("With its checkpoints. Its branches stay."),
            ];
            Ok(Menu { title: format!("Delete \"{}\" for good?", text::line(&session.state().label(), 80)), rows }
                .into())
        }
        named => {
            let (named, yes) = named.strip_suffix(" --yes").map_or((named, ""), |named| (named, "--yes"));
            let other = super::find(&call.agent, &call.folder, &super::Wanted::Any(named.to_owned()))?;
            command(Invocation { arguments: format!("--session {} {yes}", other.id), ..call })
        }
    }
}
