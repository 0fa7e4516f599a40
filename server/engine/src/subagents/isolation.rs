//! `isolation: worktree`: a subagent that works in a copy of the project, whose changes the user may then apply.

use tine_session::{Result, Session, blocking, text};
use tine_store::record::Facts;

use crate::worktree::{self, Packages, Source, Watcher};
use crate::{Turn, tasks};

/// The most changed files that the report names.
const NAMED_FILES: usize = 20;

/// Starts the subagent's session in a new worktree.
pub(super) async fn start(turn: &Turn, facts: Facts) -> Result<Session> {
    let parent = turn.session.clone();
    let root = turn.root().clone();
    let cancel = turn.cancel.clone();
    let started = blocking(move || {
        let progress = |step| root.set_activity(format!("Making a worktree: {step}"));
        let source = Source::of(&parent)?.with_packages(Packages::IfSmall);
        let made = source
            .make(facts.title.as_deref().unwrap_or_default(), &Watcher { cancel: &cancel, progress: &progress })?;
        let child = parent.start_relative(None, facts).wait()?;
        made.enter(&child)?;
        Ok(child)
    });
    let started = started.await;
    turn.root().set_activity("");
    started
}

/// Discards the worktree if nothing was changed in it. Gives what the parent's model is to know.
pub(super) async fn conclude(child: &Session) -> String {
    tasks::stop_with_leftovers(child).await;
    let session = child.clone();
    let told = blocking(move || {
        let mut changes = worktree::changes(&session)?;
        changes.retain(|change| change.is_file());
        if changes.is_empty() {
            worktree::shelve_and_remove(&session)?;
            return Ok("It changed nothing in its worktree, which has been removed.".to_owned());
        }
        let names: Vec<_> = changes.iter().take(NAMED_FILES).map(|change| change.path.to_string_lossy()).collect();
        let folder = session.folder();
        let id = session.id();
        let files = text::count(changes.len(), "file");
        Ok(format!(
            "It changed {files} in its own worktree, {}, and none in your folder: {}. The user can see them with \
             `/compare {id}`, take them with `/keep {id}`, or drop them with `/discard {id}`.",
            folder.display(),
            names.join(", ")
        ))
    });
    told.await.unwrap_or_else(|error| format!("Its worktree is {}. {error}", child.folder().display()))
}
