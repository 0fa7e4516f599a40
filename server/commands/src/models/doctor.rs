//! `/doctor`: check the set-up step by step.

use tine_protocol::Outcome;
use tine_session::{Result, text};
use tine_setup::doctor::examine;

use crate::{Command, Invocation};

pub struct Doctor;

impl Command for Doctor {
    const NAME: &str = "doctor";
    const ABOUT: &str = "Check settings, store and endpoint";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let facts = match &call.session {
            Some(session) => session.state().facts.clone(),
            None => call.client.facts(&call.folder),
        };
        let mut lines = Vec::new();
        call.block_on(async {
            examine(call.host(), &facts.place.folder, &facts, &mut |line| lines.push(line)).await;
            Ok(())
        })?;
        Ok(Outcome::say(text::block("text", &super::for_a_conversation(&lines.join("\n")))))
    }
}
