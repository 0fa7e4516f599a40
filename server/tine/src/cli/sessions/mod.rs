//! `tine sessions` and `tine export`.

mod export;
mod list;
mod running;
mod upkeep;

use std::path::PathBuf;
use std::sync::Arc;

use tine_commands::sessions::preview;
use tine_operations::sessions::{Prune, rename, set_archived};
use tine_session::{Client, Result, Session, text};
use tine_store::record::Fact;

use super::output;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List, search, stop, name, archive, delete and import sessions
    #[command(subcommand)]
    Sessions(Sessions),
    /// Write a whole conversation, whatever was compacted
    Export(export::Arguments),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Sessions {
    /// List this folder's sessions, newest first
    List(list::Arguments),
    /// Search inside conversations, in any letter case
    Search {
        /// Words that stand together
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        arguments: list::Arguments,
    },
    /// Show a session's last turns
    Show(One),
    /// List what runs or waits in this project
    Running {
        /// Print an array of rows
        #[arg(long)]
        json: bool,
    },
    /// Stop a session's turn and background commands, whichever process runs them
    Stop {
        /// An id, a name or a title; by default the one session that runs in the background here
        session: Vec<String>,
        /// Stop all that runs or waits in this project
        #[arg(long, conflicts_with = "session")]
        all: bool,
    },
    /// Name a session
    Rename {
        #[command(flatten)]
        one: One,
        /// Its new name
        #[arg(required = true)]
        name: Vec<String>,
    },
    /// Keep a session from being pruned
    Star(One),
    /// Take a session's star away
    Unstar(One),
    /// Put a session away. A search still finds it
    Archive {
        #[command(flatten)]
        one: One,
        /// What it settled
        #[arg(value_name = "NOTE")]
        words: Vec<String>,
        /// The same as NOTE
        #[arg(long, conflicts_with = "words")]
        note: Option<String>,
    },
    /// Bring an archived session back
    Unarchive(One),
    /// Delete sessions for good, with their checkpoints. Their branches stay
    Delete {
        /// An id, a name or a title
        #[arg(required = true)]
        session: Vec<String>,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
    /// Delete old sessions that have no star, after a preview
    Prune(Prune),
    /// Bring in sessions from Claude Code, Codex or a bundle
    Import {
        /// Files or folders; by default the usual folders of both programs
        path: Vec<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct One {
    /// An id, a name or a title
    session: String,
}

/// Returns the exit status. This blocks.
pub fn run(command: Command) -> Result<i32> {
    match command {
        Command::Sessions(command) => run_sessions(&super::client()?, command),
        Command::Export(arguments) => export::run(arguments),
    }
}

fn run_sessions(client: &Arc<Client>, command: Sessions) -> Result<i32> {
    match command {
        Sessions::List(arguments) => list::run(client, arguments, None),
        Sessions::Search { text, arguments } => list::run(client, arguments, Some(text.join(" "))),
        Sessions::Show(one) => {
            output::say(&preview(&super::session(client, &one.session)?)?.text)?;
            Ok(0)
        }
        Sessions::Running { json } => running::list(client, json),
        Sessions::Stop { session, all } => running::stop(client, session, all),
        Sessions::Rename { one, name } => change(client, one, "Renamed to", |session| rename(session, &name.join(" "))),
        Sessions::Star(one) => change(client, one, "Starred", |session| session.set(Fact::Starred(true)).wait()),
        Sessions::Unstar(one) => change(client, one, "Unstarred", |session| session.set(Fact::Starred(false)).wait()),
        Sessions::Archive { one, words, note } => {
            let note = note.unwrap_or_else(|| words.join(" "));
            change(client, one, "Archived", |session| set_archived(session, Some(&note)))
        }
        Sessions::Unarchive(one) => change(client, one, "Unarchived", |session| set_archived(session, None)),
        Sessions::Delete { session, yes } => upkeep::delete(client, &session, yes),
        Sessions::Prune(prune) => upkeep::prune(client, &prune),
        Sessions::Import { path } => upkeep::import(client, &path),
    }
}

/// Changes one session, and says what was `done` to it.
fn change(client: &Arc<Client>, one: One, done: &str, apply: impl FnOnce(&Session) -> Result<()>) -> Result<i32> {
    let session = super::session(client, &one.session)?;
    apply(&session)?;
    output::say(&format!("{done} {}.", quoted(&session)))?;
    Ok(0)
}

fn quoted(session: &Session) -> String {
    format!("\"{}\"", text::line(&session.state().label(), usize::MAX))
}
