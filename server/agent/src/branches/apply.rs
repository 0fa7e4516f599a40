//! `/apply`: a worktree branch's changes, brought to its parent's folder. The parent records it, and can undo it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::{Change, Plan, PlannedFile, Reason, Scope, State, Version};
use tine_protocol::Outcome;
use tine_store::record::Facts;
use tine_store::record::files::{Cause, Restoration, Worktree};

use super::family::relative;
use crate::commands::Invocation;
use crate::rewind::restore::{self, Proposal};
use crate::rewind::review::{Choices, Wording, review};
use crate::rewind::undo::{self, Commands, Wanted};
use crate::rewind::{edited_files, policy, report, store, timeline};
use crate::{Agent, Error, Result, Session, text};

#[derive(clap::Parser)]
struct Arguments {
    /// By default, this session
    branch: Option<String>,
    /// Take back the last apply, or the one with this id
    #[arg(long, value_name = "ID")]
    undo: Option<Option<String>>,
    /// Take back the last undo of an apply, or the one with this id
    #[arg(long, value_name = "ID", conflicts_with = "undo")]
    redo: Option<Option<String>>,
    #[command(flatten)]
    choices: Choices,
}

pub(super) fn apply(call: Invocation) -> Result<Outcome> {
    let (here, Arguments { branch, undo, redo, choices }) = (call.session()?, call.parse()?);
    let is_redo = redo.is_some();
    let taking_back = undo.or(redo);
    // In `/apply --undo NAME`, the value is a branch and not an id.
    let (branch, taking_back) = match (branch, taking_back) {
        (None, Some(Some(name))) => (Some(name), Some(None)),
        as_given => as_given,
    };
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
    if let Some(id) = taking_back {
        let wanted = Wanted { only_applies: true, ..Wanted::parse(is_redo, id.as_deref())? };
        return undo::run(&receiver, wanted, choices, &commands(&branch));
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
    plan.files.sort_by_cached_key(PlannedFile::full_path);
    if !plan.files.iter().any(is_work) {
        return Ok(Outcome::say("There is nothing to apply: the parent's folder has all of this branch's changes."));
    }
    let (name, folder) = (branch.state().label(), worktree.parent_folder.display());
    let wording = Wording {
        command: format!("/apply {}", branch.id),
        title: format!("Apply {name} to its parent's folder"),
        done: format!("Applied {} to {}", text::code(&name), text::code(folder)),
        back: commands(&branch).button(false),
    };
    review(Proposal::for_files(&receiver, plan, scope, Cause::Apply(changes)), &choices, &wording)
}

pub(crate) fn commands(branch: &Session) -> Commands {
    Commands { undo: format!("/apply {} --undo", branch.id), redo: format!("/apply {} --redo", branch.id) }
}

/// Build output is not work. A file that was too large to capture is.
pub(super) fn is_work(file: &PlannedFile) -> bool {
    file.is_file() && file.state != State::Uncovered(Reason::Ignored)
}

pub(super) fn scope(worktree: &Worktree) -> Scope {
    Scope { roots: vec![worktree.parent_folder.clone()], ..Scope::default() }
}

/// The nearest ancestor that works in the folder that the worktree was made from, or else any relative that does.
pub(crate) fn receiver(agent: &Arc<Agent>, facts: &Facts) -> Result<Option<Arc<Session>>> {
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

/// The plan, and the worktree's changes since the last apply that each of the parent's files still has.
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
    let destination = facts.worktree.as_ref().map_or(folder, |worktree| &worktree.parent_folder);
    for mut applies in receiver.map(|receiver| applied(receiver, folder)).transpose()?.unwrap_or_default() {
        // The parent may have lost an apply since, as to `git checkout`.
        while let Some(last) = applies.last() {
            let whole = Change { before: applies[0].change.before, ..last.change.clone() };
            let is_missing = |change| store.is_missing_from(change, destination, scope);
            let is_taken_back = last.replaced.is_some_and(|replaced| store.is_at(replaced, destination, &whole.path));
            if !is_taken_back && !is_missing(&last.change)? && !is_missing(&whole)? {
                // Going back from what was applied to the start, then on to the present, squashes to what is new.
                changes.push(Change { before: whole.after, after: whole.before, ..whole });
                break;
            }
            applies.pop();
        }
    }
    changes.extend(store.since_baseline(folder, &keeper, edited, &policy(&agent.config(folder)?))?);
    let changes = tine_checkpoint::squash(&changes);
    Ok((store.plan_transfer(&changes, destination, scope)?, changes))
}

/// What one apply brought of one file.
struct Applied {
    /// As it was in the worktree.
    change: Change,
    /// What the parent had before, if the apply wrote the file.
    replaced: Option<Version>,
}

/// For each file that the receiver took from `folder` and has not restored since, the applies that brought it, oldest
/// first.
fn applied(receiver: &Session, folder: &std::path::Path) -> Result<Vec<Vec<Applied>>> {
    let mut applied: BTreeMap<PathBuf, Vec<Applied>> = BTreeMap::new();
    let mut steps = timeline::steps(receiver, 0)?;
    // A restore that was undone no longer counts, and neither does the undo. One that moved the conversation too may
    // have taken back more, so it stays.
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
                let replaced: HashMap<_, _> = step.files.changes.iter().map(|here| (&here.path, here.before)).collect();
                for change in changes.into_iter().filter(|change| change.root == folder) {
                    let applies = applied.entry(change.path.clone()).or_default();
                    // It started from an earlier version if the parent had lost the applies since.
                    while applies.pop_if(|last| last.change.after != change.before).is_some() {}
                    applies.push(Applied { replaced: replaced.get(&change.path).copied(), change });
                }
            }
            Some(_) => step.files.changes.iter().for_each(|change| _ = applied.remove(&change.path)),
            None => {}
        }
    }
    Ok(applied.into_values().collect())
}
