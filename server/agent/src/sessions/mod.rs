//! Finding, naming, exporting, importing and removing sessions.

use std::path::Path;
use std::sync::Arc;

use tine_protocol::{ItemId, ListParams, Preview, SessionId, SessionList, SessionRow, Snapshot};
use tine_store::record::{Facts, Origin, Place};

use crate::commands::Command;
use crate::turn::{Done, ToolCall};
use crate::{Agent, Error, Result, Session, Turn};

pub const COMMANDS: &[Command] = &[];

/// Which session the user means.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// An id, a name or a title.
    Any(String),
    Id(String),
    Name(String),
    PullRequest(String),
    Latest,
    /// `--session-id`: resume it, or else start it.
    Chosen(String),
}

pub fn start(agent: &Arc<Agent>, folder: &Path, name: Option<&str>) -> Result<Arc<Session>> {
    agent.create(Facts { name: name.map(Into::into), ..agent.facts(folder) })
}

pub fn find(agent: &Arc<Agent>, folder: &Path, wanted: &Wanted) -> Result<Arc<Session>> {
    let place = Place::of(folder);
    let mut rows = agent.store.catalog()?.rows.into_iter().filter(|row| row.used && row.is_in(&place));
    match wanted {
        Wanted::Latest => {
            let row = rows.find(|row| row.origin != Origin::Script || agent.options.scripted);
            agent.open(&row.ok_or_else(|| Error::failed("No conversation found to continue in this folder."))?.id)
        }
        Wanted::Any(text)
        | Wanted::Id(text)
        | Wanted::Name(text)
        | Wanted::PullRequest(text)
        | Wanted::Chosen(text) => {
            let named = rows.find(|row| row.facts().name.as_ref() == Some(text));
            agent.open(&named.map_or_else(|| SessionId(text.clone()), |row| row.id))
        }
    }
}

/// Readies a session that was found from `folder`, and says in Markdown where things stood.
pub fn orient(_session: &Arc<Session>, _folder: &Path) -> Result<Option<String>> {
    Ok(None)
}

/// Orients and follows it.
pub fn resume(session: &Arc<Session>, folder: &Path, focus: Option<ItemId>) -> Result<Snapshot> {
    let orientation = orient(session, folder)?;
    let mut snapshot = session.follow(focus)?;
    snapshot.notice = [snapshot.notice, orientation].into_iter().flatten().reduce(|a, b| format!("{a}\n\n{b}"));
    crate::context::offer_summary(session, &mut snapshot);
    Ok(snapshot)
}

pub fn rename(session: &Session, name: &str) -> Result<()> {
    session.set(tine_store::record::Fact::Name(Some(name.to_owned())))
}

pub fn list(agent: &Arc<Agent>, folder: &Path, _params: &ListParams) -> Result<SessionList> {
    let place = Place::of(folder);
    let rows = agent.store.catalog()?.rows.into_iter().filter(|row| row.used && row.is_in(&place));
    let row = |row: tine_store::catalog::Row| {
        let facts = row.facts();
        let label = tine_store::catalog::label(&facts, &row.first_prompt);
        SessionRow { id: row.id, name: facts.name, label, folder: row.folder, ..SessionRow::default() }
    };
    Ok(SessionList { sessions: rows.map(row).collect(), ..SessionList::default() })
}

pub fn preview(_session: &Session) -> Result<Preview> {
    Ok(Preview::default())
}

pub fn resume_command(id: &SessionId) -> String {
    format!("tine -r {id}")
}

/// An error that says what to do if the session's folder is gone.
pub(crate) fn check_folder(session: &Arc<Session>) -> Result<()> {
    Agent::folder(&session.folder()).map(drop)
}

/// Records the launch flags, and starts a title in the background.
pub(crate) fn on_turn_start(_turn: &Arc<Turn>) -> Result<()> {
    Ok(())
}

/// Links a pull request that the call created.
pub(crate) fn after_call(_turn: &Arc<Turn>, _call: &ToolCall, _done: &Done) -> Result<()> {
    Ok(())
}
