//! `/exit`: close the chat.

use tine_engine::background;
use tine_protocol::{Menu, Outcome};
use tine_session::Result;

use crate::running::{Background, at_stake};
use crate::{Command, Invocation};

pub struct Exit {
    /// Do not ask, even if that stops work.
    now: bool,
}

impl Command for Exit {
    const NAME: &str = "exit";
    const ALIASES: &[&str] = &["quit"];
    const USAGE: &str = "[now]";
    const ABOUT: &str = "Close the chat";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { now: arguments == "now" })
    }

    fn arguments(&self) -> String {
        if self.now { "now".to_owned() } else { String::new() }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        // In an editor this closes a pane, and the work goes on.
        let ends_process = call.client.editor.is_none() && call.client.abilities.screen;
        if !self.now
            && ends_process
            && let Some(title) = at_stake(&call.client)
        {
            let mut rows = vec![Self { now: true }.row("Stop and exit").destructive()];
            if background::is_allowed(call.host()) && call.host().store.persists() {
                rows.insert(0, Background::default().row("Exit, and let it run on in the background"));
            }
            return Ok(Menu { title, rows }.into());
        }
        Ok(Outcome { exit: Some(true), ..Outcome::default() })
    }
}
