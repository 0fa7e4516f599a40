//! The command line. Exit 0 on success, 1 on failure, 2 on wrong usage.

mod arguments;
mod context;
mod files;
mod manual;
pub mod open;
pub mod output;
mod print;
mod sessions;
mod setup;

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::sync::Arc;

pub use arguments::Arguments;
use arguments::Command;
use tine_agent::sessions::{Wanted, follow_rename};
use tine_agent::{Agent, Error, Options, Result, Session};

pub async fn run(mut arguments: Arguments) -> i32 {
    let result = match arguments.command.take() {
        Some(Command::Serve { .. }) => crate::lsp::serve().await,
        Some(Command::Context(command)) => context::run(command).await,
        Some(Command::Sessions(command)) => sessions::run(command).await,
        Some(Command::Files(command)) => files::run(command).await,
        Some(Command::Setup(command)) => setup::run(command).await,
        Some(Command::Manual(command)) => manual::run(command),
        None if !arguments.print && stdin().is_terminal() && stdout().is_terminal() => {
            crate::chat::run(arguments).await
        }
        None => print::run(Arguments { print: true, ..arguments }).await,
    };
    result.unwrap_or_else(|error| fail(&error))
}

/// Prints an error and returns its exit status.
pub fn fail(error: &Error) -> i32 {
    output::warn(&error.to_string());
    if matches!(error, Error::Usage(_)) { 2 } else { 1 }
}

/// The real path of the current folder.
pub fn here() -> Result<PathBuf> {
    Agent::folder(".".as_ref())
}

/// An agent for one subcommand, which asks nothing.
pub fn agent() -> Result<Arc<Agent>> {
    Ok(Agent::start(Options { scripted: true, ..Options::default() })?.0)
}

/// The session that a subcommand's `SESSION` names. What is wrong with its log is said on standard error.
pub fn session(agent: &Arc<Agent>, name: &str) -> Result<Arc<Session>> {
    let here = here()?;
    let session = tine_agent::sessions::find(agent, &here, &Wanted::Any(name.to_owned()))?;
    // A log that cannot be written can still be read.
    follow_rename(&session, &here).unwrap_or_else(|error| output::warn(&error.to_string()));
    session.take_warnings().iter().for_each(|warning| output::warn(warning));
    Ok(session)
}
