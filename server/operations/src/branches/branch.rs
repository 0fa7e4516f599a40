//! Starting a branch.

use tine_engine::checkpoints::timeline::{self, Point};
use tine_protocol::{BranchParams, SessionId};
use tine_session::{Result, Session};
use tine_store::record::{Fact, Facts, Place, Prompt};

use super::names::distinct_name;
use super::worktree;
use crate::name::check_name;
use crate::rewind::report::{LEFT_AS_THEY_ARE, files_note, listed};

/// A new branch, and how it stands to its parent.
pub struct Branched {
    pub session: Session,
    pub parent: SessionId,
    pub name: String,
    /// Without a worktree of its own, it shares its parent's folder.
    pub own_worktree: bool,
    /// The parent's prompt that it starts just before, if it does.
    pub before_prompt: Option<Prompt>,
    /// It starts at an earlier message, and the files have changed since then.
    pub files_are_ahead: bool,
    /// Some of the parent's approvals name a path, and so did not carry over.
    pub dropped_grants: bool,
}

pub fn branch(parent: &Session, params: &BranchParams) -> Result<Branched> {
    start(parent, params, false)
}

/// A branch that a code action makes.
pub fn branch_for_selection(parent: &Session, params: &BranchParams) -> Result<Branched> {
    start(parent, params, true)
}

/// The session that a code action branches from while `open` is showing. Such branches are siblings, so that each has
/// the main session's mode and reports back to it.
pub fn selection_parent(open: &Session) -> Session {
    let state = open.state();
    let parent = if state.facts.from_selection { state.facts.parent.as_ref() } else { None };
    // The parent may have been deleted.
    parent.and_then(|parent| open.client.open(parent).ok()).unwrap_or_else(|| open.clone())
}

fn start(parent: &Session, params: &BranchParams, from_selection: bool) -> Result<Branched> {
    let point = params.at.as_ref().map(|at| Point::parse(parent, &at.0)).transpose()?;
    let state = parent.state();
    let name = params.name.as_deref().map(check_name).transpose()?.flatten();
    let name = name.unwrap_or_else(|| distinct_name(&state.label()));
    let inherited = state.facts.inherited(parent.id().clone(), parent.client.origin);
    let mut facts = Facts { name: Some(name.clone()), from_selection, ..inherited };
    let own_worktree = params.worktree == Some(true);
    if own_worktree {
        let (worktree, folder) = worktree::create(parent, &name)?;
        facts.git_branch = Some(worktree.git_branch.clone());
        facts.worktree = Some(worktree);
        facts.set(Fact::Place(Place::of(&folder)));
    }
    let view = parent.view();
    let keep = point.as_ref().map(|point| point.keep).or(view.tip);
    let session = parent.start_relative(keep, facts.clone()).wait().inspect_err(|_| {
        if let Err(error) = worktree::remove_if_unused(&parent.client, &facts) {
            tracing::warn!("{error}");
        }
    })?;

    if point.is_none() && view.draft.is_some() {
        for record in tine_engine::still_running(&session.state()) {
            session.append(record).wait()?;
        }
    }
    if own_worktree {
        session.tell(worktree::moved_note(&parent.folder(), &facts.place.folder)).wait()?;
    }
    let files_are_ahead = match &point {
        Some(point) => tell_of_later_changes(parent, point, &session)?,
        None => false,
    };
    session.sync().wait()?;
    Ok(Branched {
        session,
        parent: parent.id().clone(),
        name,
        own_worktree,
        before_prompt: point.and_then(|point| point.prompt),
        files_are_ahead,
        dropped_grants: facts.grants.len() < state.facts.grants.len(),
    })
}

/// Tells the branch's model which files the parent changed after `point`. Returns whether there were any.
fn tell_of_later_changes(parent: &Session, point: &Point, branch: &Session) -> Result<bool> {
    let changes = timeline::changes(&timeline::steps(parent, point.after)?);
    let Some(note) = files_note(LEFT_AS_THEY_ARE, listed(&parent.folder(), &changes)) else { return Ok(false) };
    branch.tell(note).wait()?;
    Ok(true)
}
