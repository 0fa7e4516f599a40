//! `/search`: the picker, looking inside conversations.

use tine_protocol::{Outcome, Picker};
use tine_session::Result;

use crate::{Command, Invocation};

pub(super) struct Search {
    query: String,
}

impl Command for Search {
    const NAME: &str = "search";
    const USAGE: &str = "[TEXT]";
    const ABOUT: &str = "Search inside this project's conversations";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { query: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.query.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let picker = Picker { query: call.text(&self.query).map(str::to_owned), scope: None, content: Some(true) };
        Ok(Outcome { picker: Some(picker), ..Outcome::default() })
    }
}
