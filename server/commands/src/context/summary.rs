//! `/summary`: edit a compaction's summary.

use tine_engine::supervisor;
use tine_protocol::{Field, Outcome};
use tine_session::{Error, Result};
use tine_store::EntryId;
use tine_store::record::Record;

use super::compactions;
use crate::{Command, Invocation};

pub enum Summary {
    /// Asks for the new text of this compaction's summary.
    Of(EntryId),
    /// The new text of the latest one's. If it is empty, the user is asked.
    Latest(String),
}

impl Command for Summary {
    const NAME: &str = "summary";
    const USAGE: &str = "[TEXT]";
    const ABOUT: &str = "Edit the last compaction's summary";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(EntryId::of(&arguments.into()).map_or_else(|| Self::Latest(arguments.to_owned()), Self::Of))
    }

    fn arguments(&self) -> String {
        match self {
            Self::Of(id) => id.to_string(),
            Self::Latest(text) => text.clone(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let state = session.state();
        let mut in_force = compactions::in_force(&state).into_iter();
        let (found, typed) = match &self {
            Self::Of(id) => (in_force.find(|(entry, _)| entry.id() == *id), ""),
            Self::Latest(text) => (in_force.next_back(), text.as_str()),
        };
        let Some((entry, compaction)) = found else {
            return Err(Error::failed(
                "No such summary is in the context. Only the latest compaction's can be edited.",
            ));
        };
        let id = entry.id();
        let Some(text) = call.text(typed) else {
            return Ok(Self::Of(id).ask(Field::document("The summary", compactions::summary(&state, id, compaction))));
        };
        let record = Record::Summary { entry: id, text: text.to_owned() };
        supervisor::with_lock_blocking(session, |_| session.append(record).wait())?;
        Ok(Outcome::say("The summary is changed."))
    }
}
