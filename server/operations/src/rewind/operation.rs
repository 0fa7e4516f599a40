//! Listing checkpoints, going back to one, and undoing that.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tine_checkpoint::Change;
use tine_engine::checkpoints::background;
use tine_engine::checkpoints::settings::store;
use tine_engine::checkpoints::timeline::{self, Point};
use tine_protocol::{ChangedFile, Checkpoint, Checkpoints, Resolution, Restore, RewindParams};
use tine_session::{Result, Session};
use tine_store::record::files::Cause;
use tine_store::record::{Kind, Record};

use super::preview::{Preview, Remark};
use super::report::{is_listed, relative};
use super::restore::{Proposal, ready, scope};
use super::undo::{Undoing, Wanted, propose_undo};

/// One for each prompt, oldest first, with the files that its turn changed.
pub fn checkpoints(session: &Session) -> Result<Checkpoints> {
    let mut history = session.history();
    let mut checkpoints = Vec::new();
    let mut changes = Vec::new();
    // History runs backwards, so a turn's changes come before its prompt.
    while let Some(entry) = history.find(|head| head.kind == Kind::Prompt || head.kind == Kind::Files)? {
        match entry.record {
            Record::Files(mut files) if files.restore.is_none() => {
                files.follow_renames(&session.state().facts);
                changes.extend(files.changes.into_iter().rev());
            }
            Record::Prompt(prompt) => {
                changes.reverse();
                checkpoints.push(Checkpoint {
                    number: prompt.number,
                    item: entry.head.id.item(),
                    prompt: prompt.text,
                    time: entry.head.time,
                    files: changed_files(session, &changes)?,
                });
                changes.clear();
            }
            _ => {}
        }
    }
    checkpoints.reverse();
    Ok(Checkpoints { checkpoints })
}

/// One row for each file.
pub fn changed_files(session: &Session, changes: &[Change]) -> Result<Vec<ChangedFile>> {
    let folder = session.folder();
    let mut files = Vec::<ChangedFile>::new();
    for change in store(session.host(), &folder).net(changes)?.into_iter().filter(is_listed) {
        let path = relative(&folder, &change.full_path());
        let earlier = files.pop_if(|last| last.path == path).unwrap_or_default();
        let added = earlier.added.saturating_add(change.added);
        let removed = earlier.removed.saturating_add(change.removed);
        files.push(ChangedFile { path, added, removed });
    }
    Ok(files)
}

pub fn propose_rewind(session: &Session, point: Point, restore: Restore) -> Result<Proposal> {
    let steps = timeline::steps(session, point.after)?;
    let mut proposal = if restore == Restore::Conversation {
        Proposal::keeping(session, &steps, Cause::Rewind { code: false })?
    } else {
        let scope = scope(session)?;
        Proposal::reverting(session, &steps, background::elsewhere(session)?, scope, Cause::Rewind { code: true })?
    };
    if restore != Restore::Code {
        proposal.to = Some(point.keep);
        proposal.prompt = point.prompt.map(|prompt| prompt.text);
    }
    Ok(proposal)
}

/// With an undecided conflict, nothing changes and the result is not `applied`.
pub fn rewind(session: &Session, params: RewindParams) -> Result<Preview> {
    let dry_run = params.dry_run == Some(true);
    let resolutions = params.resolutions.unwrap_or_default();
    ready(session, !dry_run, || {
        let point = Point::before_prompt(session, params.to)?;
        settle(propose_rewind(session, point, params.restore)?, dry_run, &resolutions)
    })
}

/// Takes back the latest restore that is in force.
pub fn undo(session: &Session, dry_run: bool, resolutions: &BTreeMap<PathBuf, Resolution>) -> Result<Preview> {
    ready(session, !dry_run, || {
        let Undoing { mut proposal, what, .. } = propose_undo(session, Wanted::default())?;
        proposal.remarks.insert(0, Remark::TakesBack(what));
        settle(proposal, dry_run, resolutions)
    })
}

fn settle(mut proposal: Proposal, dry_run: bool, resolutions: &BTreeMap<PathBuf, Resolution>) -> Result<Preview> {
    proposal.resolve(resolutions)?;
    if dry_run || proposal.has_conflicts() {
        return proposal.preview();
    }
    let (result, _) = proposal.carry_out()?;
    Ok(result)
}
