//! `tine sessions` and `tine export`.

mod export;
mod list;
mod upkeep;

use std::path::PathBuf;

use tine_agent::sessions::{self, Prune};
use tine_agent::{Result, blocking, text};
use tine_store::record::Fact;

use super::output;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List, search, name, archive, delete and import sessions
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

/// Returns the exit status.
pub async fn run(command: Command) -> Result<i32> {
    blocking(move || match command {
        Command::Sessions(command) => run_sessions(command),
        Command::Export(arguments) => export::run(arguments),
    })
    .await
}

fn run_sessions(command: Sessions) -> Result<i32> {
    let agent = super::agent()?;
    let change = |one: One, done: &str, change: &dyn Fn(&tine_agent::Session) -> Result<()>| {
        let session = super::session(&agent, &one.session)?;
        change(&session)?;
        output::say(&format!("{done} {}.", quoted(&session))).map(|()| 0)
    };
    match command {
        Sessions::List(arguments) => list::run(&agent, arguments, None),
        Sessions::Search { text, arguments } => list::run(&agent, arguments, Some(text.join(" "))),
        Sessions::Show(one) => {
            output::say(&sessions::preview(&*super::session(&agent, &one.session)?)?.text).map(|()| 0)
        }
        Sessions::Rename { one, name } => {
            change(one, "Renamed to", &|session| sessions::rename(session, &name.join(" ")))
        }
        Sessions::Star(one) => change(one, "Starred", &|session| session.set(Fact::Starred(true))),
        Sessions::Unstar(one) => change(one, "Unstarred", &|session| session.set(Fact::Starred(false))),
        Sessions::Archive { one, words, note } => {
            let note = note.unwrap_or_else(|| words.join(" "));
            change(one, "Archived", &|session| sessions::set_archived(session, Some(&note)))
        }
        Sessions::Unarchive(one) => change(one, "Unarchived", &|session| sessions::set_archived(session, None)),
        Sessions::Delete { session, yes } => upkeep::delete(&agent, &session, yes),
        Sessions::Prune(prune) => upkeep::prune(&agent, &prune),
        Sessions::Import { path } => upkeep::import(&agent, &path),
    }
}

fn quoted(session: &tine_agent::Session) -> String {
    format!("\"{}\"", text::line(&session.state().label(), usize::MAX))
}
