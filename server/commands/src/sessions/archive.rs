//! `/archive` and `/unarchive`: put a session away, and bring it back.

use tine_operations::sessions::set_archived;
use tine_protocol::{Field, Outcome, SessionId};
use tine_session::Result;

use super::target::{Target, called};
use crate::{Command, Invocation};

pub(super) struct Archive {
    target: Target,
    note: String,
}

impl Archive {
    /// Asks for a note, and then archives it.
    pub fn session(id: &SessionId) -> Self {
        Self { target: Target::id(id), note: String::new() }
    }
}

impl Command for Archive {
    const NAME: &str = "archive";
    const USAGE: &str = "[NOTE]";
    const ABOUT: &str = "Put this session away, with a note of what it settled";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let (target, note) = Target::split(arguments);
        Ok(Self { target, note: note.to_owned() })
    }

    fn arguments(&self) -> String {
        self.target.followed_by(&self.note)
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.target.open(call)?;
        let earlier = session.state().facts.archived.clone().unwrap_or_default();
        let note = call.text(&self.note).unwrap_or(&earlier);
        if self.note.is_empty() && call.input.is_none() && call.client.abilities.screen {
            let field = Field::line("Archive it. What did it settle? (optional)", note);
            return Ok(Self::session(session.id()).ask(field));
        }
        set_archived(&session, Some(note))?;
        let undo = Unarchive(Target::id(session.id())).action("undo", "Unarchive");
        Ok(Outcome { actions: Some(vec![undo]), ..Outcome::say(format!("Archived {}.", called(&session))) })
    }
}

pub(super) struct Unarchive(pub Target);

impl Command for Unarchive {
    const NAME: &str = "unarchive";
    const ABOUT: &str = "Bring this session back to the picker";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(Target::split(arguments).0))
    }

    fn arguments(&self) -> String {
        self.0.followed_by("")
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.0.open(call)?;
        set_archived(&session, None)?;
        Ok(Outcome::say(format!("Unarchived {}.", called(&session))))
    }
}
