//! Finding, naming, exporting, importing and removing sessions.

mod commands;
mod delete;
pub mod export;
mod find;
mod import;
mod list;
mod names;
mod orient;
pub(crate) mod output;
mod oversized;
mod place;
mod preview;
mod prune;
mod pull_requests;
pub mod wording;

use std::path::Path;
use std::sync::Arc;

pub use commands::{COMMANDS, set_archived};
pub use delete::delete;
pub use find::{Wanted, find, find_with_notice, unused_id};
pub use import::{Imported, import};
pub use list::list;
pub use names::{check_name, rename};
pub use orient::{orient, rehome, resume};
pub(crate) use oversized::save_unseen;
pub use oversized::set_aside;
pub use place::follow_rename;
pub(crate) use place::{check_folder, refresh_place};
pub use preview::preview;
pub use prune::{Prune, Pruned};
pub(crate) use pull_requests::after_call;
use tine_protocol::SessionId;
use tine_store::record::{Fact, Facts, Origin};

use crate::{Agent, Error, Result, Session, Turn};

pub fn start(agent: &Arc<Agent>, folder: &Path, name: Option<&str>) -> Result<Arc<Session>> {
    agent.create(Facts { name: name.map(check_name).transpose()?.flatten(), ..agent.facts(folder) })
}

pub fn resume_command(id: &SessionId) -> String {
    format!("tine -r {id}")
}

/// For what would change the store behind the back of `--no-session-persistence`.
fn check_persists(agent: &Agent) -> Result<()> {
    if agent.store.persists() {
        return Ok(());
    }
    Err(Error::usage("With --no-session-persistence the stored sessions are left as they are. Run this without it."))
}

/// Records how the session is being run, and starts a title in the background.
pub(crate) fn on_turn_start(turn: &Arc<Turn>) -> Result<()> {
    let (session, state) = (&turn.session, turn.session.state());
    let options = &session.agent.options;
    if state.facts.origin == Origin::Subagent {
        return Ok(());
    }
    session.set(Fact::Launch(orient::flags(&options.launch)))?;
    refresh_place(session)?;
    if !options.scripted {
        if state.facts.origin == Origin::Script {
            session.set(Fact::Origin(Origin::Interactive))?;
        }
        session.set(Fact::Archived(None))?;
        names::start_title(turn);
    }
    prune::expire(session)
}
