//! Telling a new context the state of the repository, and how to check the project.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tine_session::{Result, Session, lock};
use tine_store::record::{Note, Topic};
use tine_tools::overview;
use tokio::sync::oneshot;

use crate::tools::workspace;
use crate::turn_hooks::TurnHook;
use crate::{Turn, subagents};

const LABEL: &str = "Repository and checks";

fn is_wanted(session: &Session) -> bool {
    !session.host().launch.bare && !subagents::is_subagent(session)
}

pub(crate) fn is_told(session: &Session) -> bool {
    session.state().told(Topic::Environment, LABEL).is_some()
}

/// This blocks.
pub(crate) fn note(session: &Session) -> Result<Option<Note>> {
    if !is_wanted(session) {
        return Ok(None);
    }
    let overview = overview::describe(&workspace::of_session(session)?);
    Ok((!overview.is_empty()).then(|| Note::new(Topic::Environment, LABEL, overview)))
}

/// The status of a large repository, while git works it out.
#[derive(Default)]
struct SlowStatus(Mutex<Option<oneshot::Receiver<Option<String>>>>);

/// In a large repository the first request does not wait for the uncommitted files. The second one has them.
pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        if is_wanted(&turn.session) && !is_told(&turn.session) {
            let workspace = turn.workspace()?;
            let (sender, receiver) = oneshot::channel();
            // Unlike a task of the runtime, a thread does not hold up the end of the process.
            std::thread::spawn(move || sender.send(overview::slow_status(&workspace)));
            *lock(&turn.part::<SlowStatus>().0) = Some(receiver);
        }
        Ok(())
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        if lock(&turn.report).requests == 0 {
            return Ok(());
        }
        let Some(receiver) = lock(&turn.part::<SlowStatus>().0).take() else { return Ok(()) };
        if let Ok(Some(status)) = receiver.await {
            let text = format!("When this turn began:\n{status}");
            turn.session.tell(Note::new(Topic::Event, "Uncommitted files", text)).await?;
        }
        Ok(())
    }
}
