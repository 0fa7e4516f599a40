//! Working out which of a worktree's changes its parent's folder does not have yet.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_checkpoint::{Change, Checkpoints, Plan, PlannedFile, Reason, Scope, State, Version};
use tine_engine::checkpoints::settings::store;
use tine_engine::checkpoints::timeline::{self, Step};
use tine_engine::worktree;
use tine_session::{Client, Host, Result, Session};
use tine_store::Family;
use tine_store::record::files::{Cause, Restoration};
use tine_store::record::{Facts, Origin};

/// Build output is not work. A file that was too large to capture is.
pub(super) fn is_work(file: &PlannedFile) -> bool {
    file.is_file() && file.state != State::Uncovered(Reason::Ignored)
}

/// The nearest ancestor that works in the folder that the worktree was made from, or else any relative that does.
pub fn receiver(client: &Arc<Client>, facts: &Facts) -> Result<Option<Session>> {
    let Some(worktree) = &facts.worktree else { return Ok(None) };
    let Some(family) = facts.parent.as_ref().and_then(Family::of) else { return Ok(None) };
    let rows = client.host.store.family(&family)?;
    let row = |id: &Option<_>| rows.iter().find(|row| Some(&row.id) == id.as_ref());
    let ancestors = std::iter::successors(row(&facts.parent), |child| row(&child.parent)).take(rows.len());
    let found =
        ancestors.chain(&rows).find(|row| row.folder == worktree.parent_folder && row.origin != Origin::Subagent);
    found.map(|row| client.open(&row.id)).transpose()
}

/// The plan, and the changes that it brings: for each file, those since the last apply that the parent still has.
pub(super) fn plan(
    host: &Host,
    facts: &Facts,
    receiver: Option<&Session>,
    edited: &[PathBuf],
    scope: &Scope,
) -> Result<(Plan, Vec<Change>)> {
    let folder = &facts.place.folder;
    let store = store(host, folder);
    let destination = facts.worktree.as_ref().map_or(folder, |worktree| &worktree.parent_folder);
    let mut changes = Vec::new();
    if let Some(receiver) = receiver {
        for applies in applied(receiver, folder)? {
            if let Some(kept) = still_applied(&store, &applies, destination, scope)? {
                // Going back from what was applied to the start, then on to the present, squashes to what is new.
                changes.push(Change { before: kept.after, after: kept.before, ..kept });
            }
        }
    }
    let keeper = receiver.map(|receiver| receiver.family().to_string()).unwrap_or_default();
    changes.extend(worktree::changes_in(host, facts, folder, &keeper, edited)?);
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

/// The applies of one file that the parent still has, as one change. It may have lost some, as to `git checkout`.
fn still_applied(
    store: &Checkpoints,
    applies: &[Applied],
    destination: &Path,
    scope: &Scope,
) -> Result<Option<Change>> {
    for last in applies.iter().rev() {
        let whole = Change { before: applies[0].change.before, ..last.change.clone() };
        let is_missing = |change| store.is_missing_from(change, destination, scope);
        let is_taken_back = last.replaced.is_some_and(|replaced| store.is_at(replaced, destination, &whole.path));
        if !is_taken_back && !is_missing(&last.change)? && !is_missing(&whole)? {
            return Ok(Some(whole));
        }
    }
    Ok(None)
}

/// For each file that the receiver took from `folder` and has not restored since, the applies that brought it, oldest
/// first.
fn applied(receiver: &Session, folder: &Path) -> Result<Vec<Vec<Applied>>> {
    let mut applied: BTreeMap<PathBuf, Vec<Applied>> = BTreeMap::new();
    for step in without_undone(timeline::steps(receiver, 0)?) {
        let Some(restore) = step.files.restore else { continue };
        let Cause::Apply(changes) = restore.cause else {
            for change in &step.files.changes {
                applied.remove(&change.path);
            }
            continue;
        };
        let replaced: HashMap<_, _> = step.files.changes.iter().map(|here| (&here.path, here.before)).collect();
        for change in changes.into_iter().filter(|change| change.root == folder) {
            let applies = applied.entry(change.path.clone()).or_default();
            // It started from an earlier version if the parent had lost the applies since.
            while applies.last().is_some_and(|last| last.change.after != change.before) {
                applies.pop();
            }
            applies.push(Applied { replaced: replaced.get(&change.path).copied(), change });
        }
    }
    Ok(applied.into_values().collect())
}

/// A restore that was undone no longer counts, and neither does the undo. An undo that moved the conversation too may
/// have taken back more, so it stays.
fn without_undone(steps: Vec<Step>) -> Vec<Step> {
    let mut undone = HashSet::new();
    let mut kept = Vec::new();
    for step in steps.into_iter().rev() {
        if undone.contains(&step.link.id) {
            continue;
        }
        if let Some(Restoration { cause: Cause::Undo { of, .. }, to: None, .. }) = &step.files.restore
            && undone.insert(*of)
        {
            continue;
        }
        kept.push(step);
    }
    kept.reverse();
    kept
}
