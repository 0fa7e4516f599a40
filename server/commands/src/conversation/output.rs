//! `/output`: open all of a tool call's output, or its diff.

use tine_protocol::{ItemId, Outcome};
use tine_session::{Error, Result};
use tine_store::EntryId;
use tine_store::record::{Kind, Record};

use crate::command::document;
use crate::{Command, Invocation};

pub struct Output(pub ItemId);

impl Command for Output {
    const NAME: &str = "output";
    const USAGE: &str = "ITEM";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(arguments.into()))
    }

    fn arguments(&self) -> String {
        self.0.to_string()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let item = self.0;
        let reply = EntryId::of(&item);
        let mut history = call.session()?.history();
        while let Some(entry) = history.find(|head| head.kind == Kind::Result || Some(head.id) == reply)? {
            // No result lies further back than the reply that made its call.
            let Record::Result(result) = entry.record else { break };
            if result.item == item {
                let title = format!("Output {item}");
                return Ok(match result.diff {
                    Some(diff) => document(title, "diff", diff),
                    None => document(title, "text", result.output.text),
                });
            }
        }
        Err(Error::usage(format!("{item} is not a finished tool call of this conversation.")))
    }
}
