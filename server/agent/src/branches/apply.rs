//! `/apply`: a worktree branch's changes, brought to its parent's folder. The parent records it, and can undo it.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::{Change, Plan, PlannedFile, Reason, Scope, State};
use tine_protocol::Outcome;
use tine_store::record::Facts;
use tine_store::record::files::{Cause, Restoration, Worktree};

use super::family::relative;
use crate::commands::Invocation;
use crate::rewind::restore::{self, Proposal};
use crate::rewind::review::{Choices, Wording, review};
use crate::rewind::{edited_files, menus, policy, report, store, timeline};
use crate::{Agent, Error, Result, Session, text};

#[derive(clap::Parser)]
struct Arguments {
    /// By default, this session
    branch: Option<String>,
    /// Take back the parent's last restore
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    choices: Choices,
}

pub(super) fn apply(call: Invocation) -> Result<Outcome> {
    let (here, Arguments { branch, undo, choices }) = (call.session()?, call.parse()?);
    let branch = branch.map_or_else(|| Ok(here.clone()), |name| relative(here, &name))?;
    let facts = branch.state().facts.clone();
    let Some(worktree) = super::worktree::of(&facts) else {
        return Err(Error::failed(
            "This session has no worktree, so its changes are in the folder already. To apply a branch's, use `/apply NAME`.",
        ));
    };
    Agent::folder(&facts.place.folder)?;
    if !worktree.parent_folder.is_dir() {
        return Err(Error::failed(format!(
            "The parent's folder, {}, is gone. If it was renamed, resume the parent there first.",
            worktree.parent_folder.display()
        )));
    }
    let receiver = match receiver(&call.agent, &facts)? {
        Some(parent) => parent,
        None => stand_in(&branch, worktree)?,
    };
    if undo {
        return menus::undo(&receiver, false, choices, format!("/apply {} --undo", branch.id));
    }
    let _hold = restore::ready(&receiver, choices.yes).map_err(|error| match error {
        Error::Busy => Error::failed("A turn is running in the parent. Apply when it has ended."),
        error => error,
    })?;
    let scope = restore::scope(&receiver)?;
    let (mut plan, changes) = plan(&call.agent, &facts, Some(&receiver), &edited_files(&branch), &scope)?;
    plan.files.retain(|file| is_work(file) || !file.is_file());
    // These are outside the receiver's folders, so the plan lists each as left out.
    let mut beside = super::worktree::beside(&call.agent, worktree, &facts.place.folder)?;
    beside.retain(report::is_listed);
    plan.files.extend(store(&call.agent, &facts.place.folder).plan_revert(&beside, &scope)?.files);
    if !plan.files.iter().any(is_work) {
        return Ok(Outcome::say("There is nothing to apply: the parent's folder has all of this branch's changes."));
    }
    let (name, folder) = (branch.state().label(), worktree.parent_folder.display());
    let wording = Wording {
        command: format!("/apply {}", branch.id),
        title: format!("Apply {name} to its parent's folder"),
        done: format!("Applied {} to {}", text::code(&name), text::code(folder)),
    };
    let mut outcome = review(Proposal::new(&receiver, plan, scope, Cause::Apply(changes)), &choices, &wording)?;
    outcome.actions.iter_mut().flatten().for_each(|undo| undo.command = format!("{} --undo", wording.command));
    Ok(outcome)
}

/// Build output is not work. A file that was too large to capture is.
pub(super) fn is_work(file: &PlannedFile) -> bool {
    file.is_file() && file.state != State::Uncovered(Reason::Ignored)
}

pub(super) fn scope(worktree: &Worktree) -> Scope {
    Scope { roots: vec![worktree.parent_folder.clone()], ..Scope::default() }
}

/// The nearest ancestor that works in the folder that the worktree was made from, or else any relative that does.
pub(super) fn receiver(agent: &Arc<Agent>, facts: &Facts) -> Result<Option<Arc<Session>>> {
    let (Some(worktree), Some(family)) = (&facts.worktree, facts.parent.as_ref().and_then(tine_store::Family::of))
    else {
        return Ok(None);
    };
    let rows = agent.store.family(&family)?;
    let row = |id: &Option<_>| rows.iter().find(|row| Some(&row.id) == id.as_ref());
    let ancestors = std::iter::successors(row(&facts.parent), |child| row(&child.parent)).take(rows.len());
    let fits = |row: &&tine_store::catalog::Row| {
        row.folder == worktree.parent_folder && row.origin != tine_store::record::Origin::Subagent
    };
    ancestors.chain(&rows).find(fits).map(|row| agent.open(&row.id)).transpose()
}

/// The parent has been deleted, so a new session in its folder keeps the record.
fn stand_in(branch: &Session, worktree: &Worktree) -> Result<Arc<Session>> {
    branch.start_relative(None, branch.agent.facts(&worktree.parent_folder))
}

/// The plan, and the worktree's changes since each file was last applied.
pub(super) fn plan(
    agent: &Agent,
    facts: &Facts,
    receiver: Option<&Session>,
    edited: &[PathBuf],
    scope: &Scope,
) -> Result<(Plan, Vec<Change>)> {
    let folder = &facts.place.folder;
    let (store, keeper) =
        (store(agent, folder), receiver.map(|receiver| receiver.family.to_string()).unwrap_or_default());
    let mut changes = Vec::new();
    // Going back from what was applied to the start, then on to the present, squashes to what is new.
    for applied in receiver.map(|receiver| applied(receiver, folder)).transpose()?.unwrap_or_default() {
        changes.push(Change { before: applied.after, after: applied.before, ..applied });
    }
    changes.extend(store.since_baseline(folder, &keeper, edited, &policy(&agent.config(folder)?))?);
    let changes = tine_checkpoint::squash(&changes);
    let destination = facts.worktree.as_ref().map_or(folder, |worktree| &worktree.parent_folder);
    Ok((store.plan_transfer(&changes, destination, scope)?, changes))
}

/// For each file that the receiver took from `folder` and has not restored since: its first version, and the one taken.
fn applied(receiver: &Session, folder: &std::path::Path) -> Result<Vec<Change>> {
    let mut applied: BTreeMap<PathBuf, Change> = BTreeMap::new();
    let mut steps = timeline::steps(receiver, 0)?;
    // An undo of files alone and what it undid cancel out.
    let mut undone = HashSet::new();
    steps.reverse();
    steps.retain(|step| match &step.files.restore {
        _ if undone.contains(&step.link.id) => false,
        Some(Restoration { cause: Cause::Undo { of, .. }, to: None, .. }) => !undone.insert(*of),
        _ => true,
    });
    for step in steps.into_iter().rev() {
        match step.files.restore.map(|restore| restore.cause) {
            Some(Cause::Apply(changes)) => {
                for change in changes.into_iter().filter(|change| change.root == folder) {
                    let after = change.after;
                    applied.entry(change.path.clone()).or_insert(change).after = after;
                }
            }
            Some(_) => step.files.changes.iter().for_each(|change| _ = applied.remove(&change.path)),
            None => {}
        }
    }
    Ok(applied.into_values().collect())
}
