//! The session's work as it now stands, with others' edits left out.

use std::path::Path;

use tine_engine::checkpoints::timeline::{self, Point};
use tine_session::{Result, Session};
use tine_store::record::files::Cause;

use super::restore::{Proposal, scope};

/// Would take back the session's changes: all of them, or only those of the `last_turn`, or to one `file`.
pub fn propose_revert(session: &Session, last_turn: bool, file: Option<&Path>) -> Result<Proposal> {
    let prompts = session.state().carried.prompts;
    let after = if last_turn && prompts > 0 { Point::before_prompt(session, prompts)?.after } else { 0 };
    let mut steps = timeline::steps(session, after)?;
    let scope = scope(session)?;
    let wanted = file.map(|file| session.folder().join(file));
    for step in &mut steps {
        step.files.head = None;
        step.files.unclaimed.clear();
        step.files.changes.retain(|change| {
            scope.roots.contains(&change.root) && wanted.as_ref().is_none_or(|wanted| *wanted == change.full_path())
        });
    }
    Proposal::reverting(session, &steps, Vec::new(), scope, Cause::Revert)
}
