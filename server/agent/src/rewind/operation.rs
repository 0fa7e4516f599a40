//! Listing checkpoints, going back to one, and undoing that.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::{Change, Plan};
use tine_protocol::{ChangedFile, Checkpoint, Checkpoints, Resolution, Restore, RewindParams, RewindPlan};
use tine_store::record::Record;
use tine_store::record::files::Cause;

use super::report;
use super::restore::{Proposal, ready, scope};
use super::review::resolve;
use super::settings::store;
use super::timeline::{self, Point};
use crate::{Error, Result, Session, blocking, text};

pub fn checkpoints(session: &Arc<Session>) -> Result<Checkpoints> {
    let (mut history, mut checkpoints, mut changes) = (session.history(), Vec::new(), Vec::new());
    while let Some(entry) = history.find(|head| head.kind == "prompt" || head.kind == "files")? {
        match entry.record {
            Record::Files(mut files) if files.restore.is_none() => {
                files.follow_renames(&session.state().facts);
                changes.extend(files.changes.into_iter().rev());
            }
            Record::Prompt(prompt) => {
                changes.reverse();
                let files = changed_files(session, &std::mem::take(&mut changes))?;
                let (item, time) = (entry.head.id.item(), entry.head.time);
                checkpoints.push(Checkpoint { number: prompt.number, item, prompt: prompt.text, time, files });
            }
            _ => {}
        }
    }
    checkpoints.reverse();
    Ok(Checkpoints { checkpoints })
}

/// One row for each file.
pub(crate) fn changed_files(session: &Session, changes: &[Change]) -> Result<Vec<ChangedFile>> {
    let (folder, mut files) = (session.folder(), Vec::<ChangedFile>::new());
    for change in store(&session.agent, &folder).net(changes)?.into_iter().filter(report::is_listed) {
        let path = report::relative(&folder, &change.full_path());
        let earlier = files.pop_if(|last| last.path == path).unwrap_or_default();
        let (added, removed) =
            (earlier.added.saturating_add(change.added), earlier.removed.saturating_add(change.removed));
        files.push(ChangedFile { path, added, removed });
    }
    Ok(files)
}

pub(super) fn propose_rewind(session: &Arc<Session>, point: Point, restore: Restore) -> Result<Proposal> {
    let steps = timeline::steps(session, point.after)?;
    let code = restore != Restore::Conversation;
    let mut proposal = propose(session, &steps, code, Cause::Rewind { code })?;
    if restore != Restore::Code {
        (proposal.to, proposal.prompt) = (Some(point.keep), point.prompt.map(|prompt| prompt.text));
    }
    Ok(proposal)
}

fn propose(session: &Arc<Session>, steps: &[timeline::Step], code: bool, cause: Cause) -> Result<Proposal> {
    let scope = scope(session)?;
    if code {
        return Proposal::reverting(session, steps, scope, cause);
    }
    Ok(Proposal {
        staying: timeline::changes(steps),
        ..Proposal::new(session, Plan { files: Vec::new() }, scope, cause)
    })
}

/// The index of the session's latest restore that is still in force or, with `redo`, of the undo that came last.
pub(super) fn to_undo(session: &Session, steps: &[timeline::Step], redo: bool) -> Option<usize> {
    let (mut done, mut undone) = (Vec::<usize>::new(), Vec::<usize>::new());
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.session == session.id) {
        match step.files.restore.as_ref().map(|restore| &restore.cause) {
            Some(Cause::Undo { of, .. }) => {
                let named = |last: &mut usize| steps[*last].link.id == *of;
                if done.pop_if(named).is_some() {
                    undone.push(index);
                } else if undone.pop_if(named).is_some() {
                    done.push(index);
                }
            }
            Some(_) => {
                done.push(index);
                undone.clear();
            }
            None => {}
        }
    }
    if redo { undone.pop() } else { done.pop() }
}

pub(super) fn propose_undo(session: &Arc<Session>, redo: bool) -> Result<Proposal> {
    let steps = timeline::steps(session, 0)?;
    let found = to_undo(session, &steps, redo).and_then(|index| Some((index, steps[index].files.restore.as_ref()?)));
    let nothing = if redo { "There is no undo to take back." } else { "This session has no rewind to undo." };
    let (index, restore) = found.ok_or_else(|| Error::failed(nothing))?;
    let code = !matches!(restore.cause, Cause::Rewind { code: false } | Cause::Undo { code: false, .. });
    // When the conversation goes back, so do the turns since; otherwise they stay, with their changes.
    let taken_back = if restore.to.is_some() { &steps[index..] } else { &steps[index..=index] };
    let link = steps[index].link;
    let mut proposal = propose(session, taken_back, code, Cause::Undo { of: link.id, code })?;
    let (mut history, mut prompts_since) = (session.history(), 0);
    while let Some(node) = history.step()?.filter(|node| restore.to.is_some() && node.at > link.at) {
        prompts_since += usize::from(node.head.kind == "prompt");
    }
    if prompts_since > 0 {
        let prompts = text::count(prompts_since, "prompt");
        proposal.notes.push(format!("This also takes back the {prompts} made since. /tree still has that part."));
    }
    Ok(Proposal { to: restore.to.map(|_| link), ..proposal })
}

/// With an undecided conflict, nothing changes and the plan is not `applied`.
pub async fn rewind(session: &Arc<Session>, params: RewindParams) -> Result<RewindPlan> {
    let RewindParams { to, restore, dry_run, resolutions, .. } = params;
    let propose = move |session: &Arc<Session>| propose_rewind(session, Point::before_prompt(session, to)?, restore);
    run(session, propose, dry_run == Some(true), resolutions.unwrap_or_default()).await
}

pub async fn undo(
    session: &Arc<Session>,
    dry_run: bool,
    resolutions: BTreeMap<PathBuf, Resolution>,
) -> Result<RewindPlan> {
    run(session, |session| propose_undo(session, false), dry_run, resolutions).await
}

async fn run(
    session: &Arc<Session>,
    propose: impl FnOnce(&Arc<Session>) -> Result<Proposal> + Send + 'static,
    dry_run: bool,
    resolutions: BTreeMap<PathBuf, Resolution>,
) -> Result<RewindPlan> {
    let session = session.clone();
    blocking(move || {
        let _hold = ready(&session, !dry_run)?;
        let mut proposal = propose(&session)?;
        resolve(&mut proposal, &resolutions)?;
        if dry_run || proposal.has_conflicts() { report::preview(&proposal, false) } else { proposal.carry_out() }
    })
    .await
}
