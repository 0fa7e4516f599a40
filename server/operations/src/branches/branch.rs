//! Starting a branch.

use tine_engine::checkpoints::timeline::{self, Point};
use tine_protocol::{BranchParams, SessionId};
use tine_session::{Error, Result, Session};
use tine_store::record::{Facts, Prompt};

use super::names::distinct_name;
use super::worktree::{self, Packages, Source};
use crate::name::check_name;
use crate::rewind::report::{LEFT_AS_THEY_ARE, files_note, listed};

/// A new branch, and how it stands to its parent.
pub struct Branched {
    pub session: Session,
    pub parent: SessionId,
    /// Without a worktree of its own, it shares its parent's folder.
    pub own_worktree: bool,
    pub lacks_packages: bool,
    /// The parent's prompt that it starts just before, if it does.
    pub before_prompt: Option<Prompt>,
    /// It starts at an earlier message, and the files have changed since then.
    pub files_are_ahead: bool,
}

/// A worktree gets installed packages unless the user would have to be asked about their size.
pub fn branch(parent: &Session, params: &BranchParams) -> Result<Branched> {
    start(parent, params, usual_source(parent, params)?, false)
}

/// With a `source`, the branch gets a worktree that is made from it.
pub fn branch_from(parent: &Session, params: &BranchParams, source: Option<Source>) -> Result<Branched> {
    start(parent, params, source, false)
}

/// A branch that a code action makes.
pub fn branch_for_selection(parent: &Session, params: &BranchParams) -> Result<Branched> {
    start(parent, params, usual_source(parent, params)?, true)
}

/// The session that a code action branches from while `open` is showing. Such branches are siblings, so that each has
/// the main session's mode and reports back to it.
pub fn selection_parent(open: &Session) -> Session {
    let state = open.state();
    let parent = if state.facts.from_selection { state.facts.parent.as_ref() } else { None };
    // The parent may have been deleted.
    parent.and_then(|parent| open.client.open(parent).ok()).unwrap_or_else(|| open.clone())
}

fn usual_source(parent: &Session, params: &BranchParams) -> Result<Option<Source>> {
    if params.worktree != Some(true) {
        return Ok(None);
    }
    Ok(Some(Source::of(parent)?.with_packages(Packages::IfSmall)))
}

fn start(parent: &Session, params: &BranchParams, source: Option<Source>, from_selection: bool) -> Result<Branched> {
    if source.as_ref().is_some_and(|source| !source.has_git()) {
        return Err(Error::failed(
            "A worktree needs a git repository, and this folder is in none. Use /branch alone or /try, or run `git init`.",
        ));
    }
    let point = params.at.as_ref().map(|at| Point::parse(parent, &at.0)).transpose()?;
    let state = parent.state();
    let mut name = params.name.as_deref().map(check_name).transpose()?.flatten();
    // With nothing said yet, it is called after its own first prompt.
    if name.is_none() && (state.carried.prompts > 0 || state.facts.name.is_some()) {
        name = Some(distinct_name(&state.label()));
    }
    let make = |source: &Source| {
        worktree::watched(parent, |watcher| source.make(name.as_deref().unwrap_or_default(), watcher))
    };
    let made = source.as_ref().map(make).transpose()?;
    let facts = Facts { name, from_selection, ..state.facts.inherited(parent.id().clone(), parent.client.origin) };
    let view = parent.view();
    let keep = point.as_ref().map(|point| point.keep).or(view.tip);
    let session = parent.start_relative(keep, facts).wait()?;
    if point.is_none() && view.draft.is_some() {
        for record in tine_engine::still_running(&session.state()) {
            session.append(record).wait()?;
        }
    }
    if let Some(made) = made {
        made.enter(&session)?;
    }
    let files_are_ahead = match &point {
        Some(point) => tell_of_later_changes(parent, point, &session)?,
        None => false,
    };
    session.sync().wait()?;
    Ok(Branched {
        parent: parent.id().clone(),
        own_worktree: source.is_some(),
        lacks_packages: source.is_some_and(|source| source.leaves_packages),
        before_prompt: point.and_then(|point| point.prompt),
        files_are_ahead,
        session,
    })
}

/// Tells the branch's model which files the parent changed after `point`. Returns whether there were any.
fn tell_of_later_changes(parent: &Session, point: &Point, branch: &Session) -> Result<bool> {
    let changes = timeline::changes(&timeline::steps(parent, point.after)?);
    let Some(note) = files_note(LEFT_AS_THEY_ARE, listed(&parent.folder(), &changes)) else { return Ok(false) };
    branch.tell(note).wait()?;
    Ok(true)
}
