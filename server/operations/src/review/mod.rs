//! Reviewing a session's changes in the files: what is left to look at, keeping it, and taking it back.
//!
//! A review has the session's own changes and those of its inline edits, each of which is a branch. Whatever the user
//! does with a change is recorded in the session that made it.

mod followed;
pub mod inline_edit;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_checkpoint::{Unreviewed, UnreviewedHunk};
use tine_engine::checkpoints::buffers;
use tine_session::{Result, Session};
use tine_store::EntryId;
use tine_store::record::Record;
use tine_store::record::files::Cause;
use tine_store::record::review::Kept;

use crate::rewind::report::relative;
use crate::rewind::restore::{Proposal, scope};

/// Past this many files, the rest come up as the first are kept.
pub const MAX_FILES: usize = 500;

/// One session's unreviewed work on one file.
#[derive(Clone)]
pub struct ChangedFile {
    /// The session that made the changes.
    pub author: Session,
    pub path: PathBuf,
    pub work: Arc<Unreviewed>,
    pub hunks: Arc<Vec<UnreviewedHunk>>,
    /// The author's last `files` entry for it.
    last_change: EntryId,
}

/// The sessions whose changes are reviewed in `session`, the latest inline edit first.
fn authors(session: &Session) -> Vec<Session> {
    let mut authors = inline_edit::branches(session);
    authors.reverse();
    authors.push(session.clone());
    authors
}

/// The files that `wanted` lets through, sorted by path. It gives at most one more than [`MAX_FILES`] for each author.
pub fn changed_files(session: &Session, wanted: impl Fn(&Path) -> bool) -> Result<Vec<ChangedFile>> {
    let unsaved = buffers::unsaved(&session.client, &wanted);
    let mut files = Vec::new();
    for author in authors(session) {
        files.extend(followed::changed_files(&author, &wanted, &unsaved)?);
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

pub fn keep_all(session: &Session) -> Result<()> {
    for author in authors(session) {
        if let Some(after) = followed::last_change(&author)? {
            record(&author, Kept { after, path: None, hunks: None })?;
        }
    }
    inline_edit::forget_finished(session)
}

fn record(author: &Session, kept: Kept) -> Result<()> {
    author.append(Record::Kept(kept)).wait()?;
    author.sync().wait()
}

impl ChangedFile {
    /// Keeps the hunks that have these indexes, or with none the whole file.
    pub fn keep(&self, hunks: Option<&[usize]>) -> Result<()> {
        let some = hunks.filter(|indexes| indexes.len() < self.hunks.len());
        let hunks = some.map(|indexes| indexes.iter().flat_map(|index| self.hunks[*index].numbers.clone()).collect());
        let path = Some(relative(&self.author.folder(), &self.path));
        record(&self.author, Kept { after: self.last_change, path, hunks })
    }

    /// Would take back the hunk that has this index, or with none the whole file.
    pub fn propose_revert(&self, hunk: Option<usize>) -> Result<Proposal> {
        Ok(Proposal::for_files(&self.author, self.work.plan_revert(hunk), scope(&self.author)?, Cause::Revert))
    }

    /// The indexes of the hunks that have any of these lines. One that only removes is on the lines either side of it.
    pub fn hunks_on(&self, first: u32, last: u32) -> Vec<usize> {
        let is_on = |hunk: &UnreviewedHunk| match hunk.added {
            0 => first <= hunk.line && hunk.line <= last.saturating_add(1),
            added => first < hunk.line + added && hunk.line <= last,
        };
        (0..self.hunks.len()).filter(|index| is_on(&self.hunks[*index])).collect()
    }
}
