//! `/running`: go to, or stop, what runs or waits in this project.

use tine_operations::sessions::{self, Wanted};
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Result, Session, text};

use super::overview;
use crate::command::first_word;
use crate::sessions::{Resume, find};
use crate::{Command, Invocation};

pub enum RunningCommand {
    List,
    /// By id, name or title.
    Stop(String),
}

impl Command for RunningCommand {
    const NAME: &str = "running";
    const USAGE: &str = "[stop SESSION]";
    const ABOUT: &str = "Go to, or stop, what runs or waits in this project";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        match first_word(arguments) {
            ("", _) => Ok(Self::List),
            ("stop", session) if !session.is_empty() => Ok(Self::Stop(session.to_owned())),
            _ => Err(Error::usage("Use /running to list what runs, or /running stop SESSION.")),
        }
    }

    fn arguments(&self) -> String {
        match self {
            Self::List => String::new(),
            Self::Stop(session) => format!("stop {session}"),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        match self {
            Self::List => list(call),
            Self::Stop(session) => stop(&find(&call.client, &call.folder, &Wanted::Any(session))?).map(Outcome::say),
        }
    }
}

fn list(call: &Invocation) -> Result<Outcome> {
    let running = overview(call.host(), std::slice::from_ref(&call.folder))?.rows;
    if running.is_empty() {
        return Ok(Outcome::say("Nothing runs or waits in this project."));
    }
    let opening = running.iter().map(|row| Resume::here(&row.session_id).row(&row.label).described(&row.description));
    let stopping = running
        .iter()
        .map(|row| RunningCommand::Stop(row.session_id.0.clone()).row(format!("Stop “{}”", row.label)).destructive());
    Ok(Menu { title: "Running or waiting in this project".to_owned(), rows: opening.chain(stopping).collect() }.into())
}

/// Stops all work in the session, in every process, and says so. This blocks.
pub fn stop(session: &Session) -> Result<String> {
    let label = text::code(text::line(&session.state().label(), 80));
    Ok(if sessions::stop(session)? { format!("Stopped {label}.") } else { format!("Nothing runs in {label}.") })
}
