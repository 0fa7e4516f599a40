//! `/uncompact`: undo the last compaction.

use tine_context::Context;
use tine_engine::supervisor;
use tine_protocol::{ItemId, Outcome};
use tine_session::{Error, Result, text};
use tine_store::record::Record;

use super::compactions;
use crate::{Command, Invocation};

/// A receipt's button names its own compaction, so that it never undoes a later one.
pub struct Uncompact(pub Option<ItemId>);

impl Command for Uncompact {
    const NAME: &str = "uncompact";
    const ABOUT: &str = "Undo the last compaction";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self((!arguments.is_empty()).then(|| arguments.into())))
    }

    fn arguments(&self) -> String {
        self.0.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        supervisor::with_lock_blocking(session, |_| {
            let latest = compactions::in_force(&session.state()).last().map(|(entry, _)| entry.id());
            let entry = latest.ok_or_else(|| Error::failed("There is no compaction to undo."))?;
            if self.0.is_some_and(|named| named != entry.item()) {
                return Err(Error::failed("A later compaction rests on that one. Undo the latest first."));
            }
            session.append(Record::Uncompact { entry }).wait()?;
            let total = text::tokens(Context::build(&session.state()).total());
            Ok(Outcome::say(format!("The compaction is undone. The context is about {total} tokens again.")))
        })
    }
}
