//! `/agents`, which lists subagents, and `/transcript`, which opens what one of them did.

use tine_engine::subagents;
use tine_protocol::{Menu, MenuRow, Outcome, SessionId};
use tine_session::{Error, Result, Session, text};
use tine_store::record::{Kind, Record, ToolResult};

use super::transcript::{about, transcript};
use crate::{Command, Invocation};

const MAX_LISTED: usize = 50;

pub struct Agents;

impl Command for Agents {
    const NAME: &str = "agents";
    const ABOUT: &str = "List the kinds of subagent, and those that ran here";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let mut warnings = Vec::new();
        let kinds = subagents::kinds(&*call.fresh_config()?, &mut warnings);
        let lines: String = kinds.iter().map(kind_line).collect();
        let said = format!("{lines}\nAdd your own in `.claude/agents/NAME.md`.\n\n{}", warnings.join("\n\n"));
        let rows = match &call.session {
            Some(session) => subagent_rows(session)?,
            None => Vec::new(),
        };
        let menu = (!rows.is_empty()).then(|| Menu { title: "Open a subagent's transcript".to_owned(), rows });
        Ok(Outcome { menu, ..Outcome::say(said.trim_end()) })
    }
}

fn kind_line(kind: &subagents::Kind) -> String {
    let source = kind.path.as_ref().map_or("built in".to_owned(), |path| text::code(path.display()));
    format!("- {} ({source}): {}\n", text::code(&kind.name), text::code(text::line(&kind.description, 120)))
}

/// The subagents that a session has started, newest first.
fn subagent_rows(session: &Session) -> Result<Vec<MenuRow>> {
    let mut history = session.history();
    let mut rows = Vec::new();
    while rows.len() < MAX_LISTED
        && let Some(entry) = history.find(|head| head.kind == Kind::Result)?
    {
        let Record::Result(ToolResult { session: Some(id), .. }) = entry.record else { continue };
        let subagent = match session.client.open(&id) {
            // An imported or exported conversation names subagents that did not come with it.
            Err(Error::Store(tine_store::Error::NotFound(_))) => continue,
            opened => opened?,
        };
        rows.push(Transcript(Some(id)).row(subagent.state().label()).described(about(&subagent)));
    }
    Ok(rows)
}

/// With no subagent's session, it is `/agents`.
pub struct Transcript(pub Option<SessionId>);

impl Command for Transcript {
    const NAME: &str = "transcript";
    const USAGE: &str = "SESSION";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self((!arguments.is_empty()).then(|| arguments.into())))
    }

    fn arguments(&self) -> String {
        self.0.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        match &self.0 {
            Some(id) => transcript(&call.client.open(id)?),
            None => Agents.run(call),
        }
    }
}
