//! `/init`: have the model write a first CLAUDE.md.

use tine_protocol::Outcome;
use tine_session::Result;

use crate::{Command, Invocation};

const INIT: &str =
    "Study this project, then write CLAUDE.md at its top: the page that an agent reads before any task here.
Look at the README, the build and CI files, and any AGENTS.md, .cursor/rules or .github/copilot-instructions.md. Record:
- the exact commands that build, lint and test it, and how to run one test;
- how its main parts fit together, where that takes several files to see;
- conventions and traps that the code does not make obvious.
Write only what you found, in under 100 lines, with no general advice and no list of files. If AGENTS.md exists, start \
with the line `@AGENTS.md` and do not repeat it. If CLAUDE.md exists, keep what is true in it and make small edits.";

pub(super) struct Init {
    /// What the user wants the model to know or do besides.
    notes: String,
}

impl Command for Init {
    const NAME: &str = "init";
    const USAGE: &str = "[NOTES]";
    const ABOUT: &str = "Write a first CLAUDE.md";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { notes: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.notes.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        super::run_built_in_skill(call, INIT, &format!("Write a CLAUDE.md for this project. {}", self.notes))
    }
}
