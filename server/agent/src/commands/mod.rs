//! Slash commands. Every button and menu row of every frontend is one of these.

mod basics;

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use tine_protocol::Outcome;

use crate::{Agent, Error, Result, Session, branches, context, extend, memory, models, rewind, sessions, work};

/// Claude Code has none of these, so a user may already have a command of that name. Typed, theirs wins.
const YIELDING: &[&str] = &[
    "adopt",
    "apply",
    "archive",
    "blame",
    "changes",
    "compare",
    "delete",
    "drop",
    "edit",
    "import",
    "move",
    "new",
    "pin",
    "pr",
    "prune",
    "search",
    "star",
    "summary",
    "tree",
    "unarchive",
    "unstar",
];

pub struct Command {
    pub name: &'static str,
    /// Its arguments, as help shows them.
    pub usage: &'static str,
    /// Empty for a command that only buttons and menus use.
    pub about: &'static str,
    pub run: Run,
}

pub enum Run {
    /// Runs on a thread of its own, so it may read files.
    Blocking(fn(Invocation) -> Result<Outcome>),
    Async(fn(Invocation) -> BoxFuture<'static, Result<Outcome>>),
}

impl Command {
    pub const fn new(
        name: &'static str,
        usage: &'static str,
        about: &'static str,
        run: fn(Invocation) -> Result<Outcome>,
    ) -> Self {
        Self { name, usage, about, run: Run::Blocking(run) }
    }

    /// Write `run` as `|call| Box::pin(handler(call))`. Its future is dropped if the client cancels the request.
    pub const fn waiting(
        name: &'static str,
        usage: &'static str,
        about: &'static str,
        run: fn(Invocation) -> BoxFuture<'static, Result<Outcome>>,
    ) -> Self {
        Self { name, usage, about, run: Run::Async(run) }
    }
}

pub struct Invocation {
    pub agent: Arc<Agent>,
    pub session: Option<Arc<Session>>,
    /// The folder that the user is in. A session may work in another.
    pub folder: PathBuf,
    pub name: &'static str,
    /// All after the name, trimmed.
    pub arguments: String,
    /// The answer to an `ask`.
    pub input: Option<String>,
}

impl Invocation {
    pub fn session(&self) -> Result<&Arc<Session>> {
        self.session
            .as_ref()
            .ok_or_else(|| Error::usage(format!("/{} needs a session. Start or resume one.", self.name)))
    }

    /// For a command that takes free text: the answer to its `ask`, else its arguments, if there are any.
    pub fn text(&self) -> Option<&str> {
        Some(self.input.as_deref().unwrap_or(&self.arguments).trim()).filter(|text| !text.is_empty())
    }

    /// The arguments, split as a shell would.
    pub fn parse<T: clap::Parser>(&self) -> Result<T> {
        // An apostrophe in plain words is not an unclosed quote.
        let words = shlex::split(&self.arguments)
            .unwrap_or_else(|| self.arguments.split_whitespace().map(Into::into).collect());
        T::try_parse_from([format!("/{}", self.name)].into_iter().chain(words)).map_err(|error| {
            Error::usage(
                error.to_string().trim_start_matches("error: ").split("\n\nFor more").next().unwrap_or_default().trim(),
            )
        })
    }
}

pub fn all() -> impl Iterator<Item = &'static Command> {
    let tables = [
        sessions::COMMANDS,
        branches::COMMANDS,
        rewind::COMMANDS,
        context::COMMANDS,
        models::COMMANDS,
        memory::COMMANDS,
        work::COMMANDS,
        extend::COMMANDS,
        basics::COMMANDS,
    ];
    tables.into_iter().flatten()
}

/// The name and arguments of a slash command. A path such as `/usr/bin` is not one.
pub fn split(typed: &str) -> Option<(&str, &str)> {
    let typed = typed.trim().strip_prefix('/')?;
    let (name, arguments) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let plain = |letter: char| letter.is_alphanumeric() || "-_:.".contains(letter);
    (!name.is_empty() && name.chars().all(plain)).then_some((name, arguments.trim()))
}

fn find(name: &str) -> Option<&'static Command> {
    all().find(|command| command.name.eq_ignore_ascii_case(name))
}

/// Whether typed text is one of Tine's own commands, rather than a prompt or a user's skill.
pub fn is_own(session: &Session, typed: &str) -> Result<bool> {
    let Some(command) = split(typed).and_then(|(name, _)| find(name)) else { return Ok(false) };
    Ok(!YIELDING.contains(&command.name) || !memory::has_skill(&*session.config()?, command.name))
}

pub(crate) fn unknown(name: &str) -> Error {
    Error::usage(format!(
        "There is no command /{name}. /help lists them. To send this as a prompt, start it with a word."
    ))
}

/// Runs one of Tine's own commands.
pub async fn run(
    agent: &Arc<Agent>,
    session: Option<Arc<Session>>,
    folder: PathBuf,
    line: &str,
    input: Option<String>,
) -> Result<Outcome> {
    let (name, arguments) = split(line).ok_or_else(|| Error::usage("A command starts with a slash, as /help does."))?;
    let command = find(name).ok_or_else(|| unknown(name))?;
    let invocation = Invocation {
        agent: agent.clone(),
        session,
        folder,
        name: command.name,
        arguments: arguments.to_owned(),
        input,
    };
    match command.run {
        Run::Blocking(run) => crate::blocking(move || run(invocation)).await,
        Run::Async(run) => run(invocation).await,
    }
}
