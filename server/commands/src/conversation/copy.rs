//! `/copy`: put an answer on the clipboard.

use std::num::NonZeroUsize;

use tine_protocol::Outcome;
use tine_session::{Error, Result, text};
use tine_store::record::{Kind, Record};

use crate::{Command, Invocation};

/// Counted back from the last answer, which is 1.
pub struct CopyAnswer(NonZeroUsize);

impl Command for CopyAnswer {
    const NAME: &str = "copy";
    const USAGE: &str = "[N]";
    const ABOUT: &str = "Copy the last answer, or the Nth from the end";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        if arguments.is_empty() {
            return Ok(Self(NonZeroUsize::MIN));
        }
        arguments.parse().map(Self).map_err(|_| Error::usage("Write /copy, or /copy 2 for the answer before the last."))
    }

    fn arguments(&self) -> String {
        self.0.to_string()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let mut history = call.session()?.history();
        let mut found = 0;
        while let Some(entry) = history.find(|head| head.kind == Kind::Reply)? {
            let Record::Reply(reply) = entry.record else { continue };
            let answer = reply.message.text();
            if answer.trim().is_empty() {
                continue;
            }
            found += 1;
            if found == self.0.get() {
                let said = format!("Copied {}.", text::count(answer.lines().count(), "line"));
                return Ok(Outcome { clipboard: Some(answer), ..Outcome::say(said) });
            }
        }
        Err(Error::usage(format!("Nothing was copied: this conversation has {}.", text::count(found, "answer"))))
    }
}
