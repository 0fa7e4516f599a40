//! Finding a session, with an error that lists the candidates when several fit.

use std::path::Path;
use std::sync::Arc;

use tine_operations::sessions::{FindError, MAX_ID, Wanted, find_with_namesake, resume_command};
use tine_protocol::SessionRow;
use tine_session::{Client, Error, Result, Session, text};

use super::row;

/// Candidates named in the message about an ambiguous name.
const NAMED: usize = 20;

pub fn find(client: &Arc<Client>, folder: &Path, wanted: &Wanted) -> Result<Session> {
    find_with_notice(client, folder, wanted).map(|(session, _)| session)
}

/// Also gives a notice when a chosen id started a new session although another folder has that id.
pub fn find_with_notice(client: &Arc<Client>, folder: &Path, wanted: &Wanted) -> Result<(Session, Option<String>)> {
    let (session, namesake) = find_with_namesake(client, folder, wanted).map_err(explain)?;
    let notice = namesake.map(|other| {
        format!(
            "This folder had no session {}, so this is a new one. The project {} has a session with that id: {}",
            other.alias.as_ref().unwrap_or(&other.id.0),
            other.folder.display(),
            resume_command(&other.id)
        )
    });
    Ok((session, notice))
}

fn explain(error: FindError) -> Error {
    match error {
        FindError::Other(error) => error,
        FindError::Ambiguous { typed, candidates } => ambiguous(&typed, candidates.iter().map(row).collect()),
    }
}

fn ambiguous(typed: &str, candidates: Vec<SessionRow>) -> Error {
    let typed = text::line(typed, MAX_ID);
    let mut message = format!("{} sessions match \"{typed}\". Give one of their ids:", candidates.len());
    for row in candidates.iter().take(NAMED) {
        message += &format!("\n  {}  {}  ({})", row.id, row.label, row.description);
    }
    Error::Ambiguous { message, candidates }
}
