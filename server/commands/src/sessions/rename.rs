//! `/rename`: name a session.

use tine_operations::sessions::rename;
use tine_protocol::{Field, Outcome, SessionId};
use tine_session::Result;

use super::target::{Target, called};
use crate::{Command, Invocation};

pub(super) struct Rename {
    target: Target,
    name: String,
}

impl Rename {
    /// Asks for the name.
    pub fn session(id: &SessionId) -> Self {
        Self { target: Target::id(id), name: String::new() }
    }
}

impl Command for Rename {
    const NAME: &str = "rename";
    const USAGE: &str = "[NAME]";
    const ABOUT: &str = "Name this session";

    fn parse(arguments: &str) -> Result<Self> {
        let (target, name) = Target::split(arguments);
        Ok(Self { target, name: name.to_owned() })
    }

    fn arguments(&self) -> String {
        self.target.followed_by(&self.name)
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.target.open(call)?;
        let Some(name) = call.text(&self.name) else {
            let facts = &session.state().facts;
            let present = facts.name.clone().or(facts.title.clone()).unwrap_or_default();
            return Ok(Self::session(session.id()).ask(Field::line("The session's name", present)));
        };
        rename(&session, name)?;
        Ok(Outcome::say(format!("Renamed to {}.", called(&session))))
    }
}
