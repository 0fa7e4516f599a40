//! Listing checkpoints, going back to one, and undoing that.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::{Change, Plan};
use tine_protocol::{ChangedFile, Checkpoint, Checkpoints, Resolution, Restore, RewindParams, RewindPlan};
use tine_store::record::Record;
use tine_store::record::files::Cause;

use super::restore::{Proposal, ready, scope};
use super::review::resolve;
use super::settings::store;
use super::timeline::{self, Point};
use super::undo::{Undoing, Wanted, propose_undo};
use super::{background, report};
use crate::{Result, Session, blocking};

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

pub(super) fn propose(session: &Arc<Session>, steps: &[timeline::Step], code: bool, cause: Cause) -> Result<Proposal> {
    let scope = scope(session)?;
    if code {
        let is_rewind = matches!(cause, Cause::Rewind { .. });
        let unrecorded = if is_rewind { background::elsewhere(session)? } else { Vec::new() };
        return Proposal::reverting(session, steps, unrecorded, scope, cause);
    }
    Ok(Proposal {
        staying: timeline::changes(steps),
        ..Proposal::new(session, Plan { files: Vec::new() }, scope, cause)
    })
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
    let propose = |session: &Arc<Session>| {
        let Undoing { mut proposal, what, .. } = propose_undo(session, Wanted::default())?;
        proposal.notes.insert(0, format!("This takes back {what}."));
        Ok(proposal)
    };
    run(session, propose, dry_run, resolutions).await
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
        if dry_run || proposal.has_conflicts() {
            report::preview(&proposal, false)
        } else {
            Ok(proposal.carry_out()?.0)
        }
    })
    .await
}
