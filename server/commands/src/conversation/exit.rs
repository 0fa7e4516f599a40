//! `/exit`: close the chat.

use tine_protocol::Outcome;
use tine_session::Result;

use crate::{Command, Invocation};

pub struct Exit;

impl Command for Exit {
    const NAME: &str = "exit";
    const ALIASES: &[&str] = &["quit"];
    const ABOUT: &str = "Close the chat";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, _: &Invocation) -> Result<Outcome> {
        Ok(Outcome { exit: Some(true), ..Outcome::default() })
    }
}
