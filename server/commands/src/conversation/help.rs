//! `/help`: list the commands.

use tine_protocol::Outcome;
use tine_session::{Result, text};

use crate::{Command, Invocation, table};

pub struct Help;

impl Command for Help {
    const NAME: &str = "help";
    const ABOUT: &str = "List the commands";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, _: &Invocation) -> Result<Outcome> {
        let mut lines = String::new();
        for (heading, commands) in table::GROUPS {
            lines += &format!("### {heading}\n\n");
            for command in commands.iter().filter(|command| !command.about.is_empty()) {
                let usage = format!("/{} {}", command.name, command.usage);
                lines += &format!("- {}: {}\n", text::code(usage.trim()), command.about);
            }
            lines.push('\n');
        }
        Ok(Outcome::say(format!(
            "{lines}`@path` attaches a file, `!command` runs a shell command, and `/name` runs your own skill."
        )))
    }
}
