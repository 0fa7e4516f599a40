//! `/queue`: edit, remove or send the prompts that were typed during a turn.

use tine_engine::prompt::queue::{self, Change};
use tine_protocol::{Ask, Field, Outcome};
use tine_session::{Error, Result, Session};
use tine_store::EntryId;

use crate::command::first_word;
use crate::{Command, Invocation};

const NOT_QUEUED: &str = "That prompt has already been sent or removed. Type a correction, or stop the turn.";

pub enum Queue {
    /// Says how the command is used.
    Usage,
    Edit(EntryId),
    /// Gives up an edit.
    Keep(EntryId),
    /// This prompt, or all of them.
    Remove(Option<EntryId>),
    /// This prompt, or all of them.
    Send(Option<EntryId>),
}

impl Command for Queue {
    const NAME: &str = "queue";
    const USAGE: &str = "send|remove";
    const ABOUT: &str = "Send or remove the queued prompts";

    fn parse(arguments: &str) -> Result<Self> {
        let (verb, id) = first_word(arguments);
        let one = || id.parse().map_err(|_| Error::failed(NOT_QUEUED));
        let one_or_all = || if id.is_empty() { Ok(None) } else { one().map(Some) };
        Ok(match verb {
            "edit" => Self::Edit(one()?),
            "keep" => Self::Keep(one()?),
            "remove" => Self::Remove(one_or_all()?),
            "send" => Self::Send(one_or_all()?),
            _ => Self::Usage,
        })
    }

    fn arguments(&self) -> String {
        match self {
            Self::Usage => String::new(),
            Self::Edit(id) => format!("edit {id}"),
            Self::Keep(id) => format!("keep {id}"),
            Self::Remove(Some(id)) => format!("remove {id}"),
            Self::Remove(None) => "remove".to_owned(),
            Self::Send(Some(id)) => format!("send {id}"),
            Self::Send(None) => "send".to_owned(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let (id, change) = match self {
            Self::Usage => return Err(Error::usage("Use `/queue send` or `/queue remove` for all queued prompts.")),
            Self::Edit(id) => match call.input.clone() {
                None => return begin_edit(session, id),
                Some(text) if text.trim().is_empty() => (Some(id), Change::Remove),
                Some(text) => (Some(id), Change::Replace(Box::new(call.block_on(queue::revise(session, id, text))?))),
            },
            Self::Keep(id) => (Some(id), Change::Keep),
            Self::Remove(id) => (id, Change::Remove),
            Self::Send(id) => (id, Change::Send),
        };
        // This runs to its end even if the request is cancelled, or prompts that it lets go would start no turn.
        tokio::runtime::Handle::current().block_on(queue::apply(session, id, change))?;
        Ok(Outcome::default())
    }
}

fn begin_edit(session: &Session, id: EntryId) -> Result<Outcome> {
    let field = Field::lines("Edit the queued prompt", queue::begin_edit(session, id).wait()?);
    Ok(Ask { field, command: Queue::Edit(id).line(), cancel: Some(Queue::Keep(id).line()) }.into())
}
