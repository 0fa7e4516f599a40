//! From flags to the session that they mean.

use std::path::Path;
use std::sync::Arc;

use tine_agent::sessions::{self, Wanted};
use tine_agent::{Agent, Error, Result, Session, branches, models};
use tine_protocol::BranchParams;

use super::{Arguments, output};

/// `None` for a new session, and for a bare `-r`, which asks for the picker.
pub fn wanted(arguments: &Arguments) -> Option<Wanted> {
    let resume = arguments.resume.clone().filter(|text| !text.is_empty()).map(Wanted::Any);
    let by_pull_request = arguments.from_pr.clone().map(Wanted::PullRequest);
    let chosen = arguments.session_id.clone().filter(|_| !arguments.names_a_session()).map(Wanted::Chosen);
    resume.or(by_pull_request).or(arguments.continue_.then_some(Wanted::Latest)).or(chosen)
}

/// Finds or starts the session, and applies the flags to it.
pub fn open(agent: &Arc<Agent>, folder: &Path, arguments: &Arguments) -> Result<Arc<Session>> {
    match wanted(arguments) {
        Some(wanted) => {
            let (session, notice) = sessions::find_with_notice(agent, folder, &wanted)?;
            notice.iter().for_each(|notice| output::warn(notice));
            // The flags need the settings of a folder that exists.
            sessions::rehome(&session, folder).iter().for_each(|news| output::warn(news));
            apply(session, arguments)
        }
        None if arguments.fork_session => Err(Error::usage("--fork-session needs a session to fork: add -c or -r.")),
        None => apply(sessions::start(agent, folder, arguments.name.as_deref())?, arguments),
    }
}

/// `--fork-session`, `-n`, `--permission-mode`, `--model` and `--profile`.
pub fn apply(mut session: Arc<Session>, arguments: &Arguments) -> Result<Arc<Session>> {
    let alias = arguments.session_id.as_deref().filter(|_| arguments.names_a_session());
    if alias.is_some() && !arguments.fork_session {
        return Err(Error::usage("Beside -c, -r or --from-pr, --session-id names a fork. Add --fork-session."));
    }
    if arguments.fork_session {
        let alias = alias.map(|alias| sessions::unused_id(&session, alias)).transpose()?;
        session =
            branches::branch(&session, &BranchParams { name: arguments.name.clone(), ..BranchParams::default() })?.0;
        alias.map(|alias| session.set(alias)).transpose()?;
    } else if let Some(name) = &arguments.name {
        sessions::rename(&session, name)?;
    }
    if let Some(mode) = arguments.mode() {
        session.set_mode(mode)?;
    }
    models::apply_launch(&session)?;
    Ok(session)
}
