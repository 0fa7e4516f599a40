//! `/continue`: go on with a turn that was cut short.

use tine_engine::prompt;
use tine_protocol::Outcome;
use tine_session::{Error, Result};
use tine_store::record::{Note, Topic};

use crate::{Command, Invocation};

const GO_ON: &str = "The last turn was cut short. The user asks you to go on with it.";

pub struct Continue;

impl Command for Continue {
    const NAME: &str = "continue";
    const ABOUT: &str = "Go on with a turn that was cut short";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        if !session.state().carried.unfinished {
            return Err(Error::failed(
                "The last turn ended by itself, so there is nothing to continue. Type a prompt.",
            ));
        }
        session.configure().wait()?;
        call.block_on(prompt::wake_with(session, vec![Note::new(Topic::Event, "Continue", GO_ON)]))?;
        Ok(Outcome::default())
    }
}
