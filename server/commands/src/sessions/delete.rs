//! `/delete`: delete a session for good, after asking.

use tine_operations::branches::worktree::{self, Discarding};
use tine_operations::sessions::{Wanted, delete};
use tine_protocol::{Menu, Outcome, SessionId};
use tine_session::{Result, Session, text};

use super::find;
use super::target::{Target, called};
use crate::attempts::Discard;
use crate::{Command, Invocation};

pub(super) struct Delete {
    target: Target,
    /// An id, a name or a title, in place of `target`.
    named: String,
    answer: Answer,
}

#[derive(Clone, Copy)]
enum Answer {
    NotGiven,
    Yes,
    /// Yes, and whatever its worktree holds goes too.
    Discard,
    No,
}

impl Delete {
    /// Asks first.
    pub fn session(id: &SessionId) -> Self {
        Self { target: Target::id(id), named: String::new(), answer: Answer::NotGiven }
    }
}

impl Command for Delete {
    const NAME: &str = "delete";
    const USAGE: &str = "[SESSION]";
    const ABOUT: &str = "Delete this session, or another, for good";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let (target, rest) = Target::split(arguments);
        let (named, answer) = match rest {
            "--yes" | "-y" => ("", Answer::Yes),
            "--discard" => ("", Answer::Discard),
            "--no" => ("", Answer::No),
            _ => rest.strip_suffix(" --yes").map_or((rest, Answer::NotGiven), |named| (named, Answer::Yes)),
        };
        Ok(Self { target, named: named.to_owned(), answer })
    }

    fn arguments(&self) -> String {
        let answer = match self.answer {
            Answer::NotGiven => "",
            Answer::Yes => "--yes",
            Answer::Discard => "--discard",
            Answer::No => "--no",
        };
        self.target.followed_by(format!("{} {answer}", self.named).trim())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = if self.named.is_empty() {
            self.target.open(call)?
        } else {
            find(&call.client, &call.folder, &Wanted::Any(self.named))?
        };
        let name = called(&session);
        match self.answer {
            Answer::NotGiven => confirm(&session),
            Answer::Yes => Ok(say_after(delete(&session)?, format!("Deleted {name}."))),
            Answer::Discard => {
                Discarding::plan(&session)?.carry_out()?;
                Ok(say_after(delete(&session)?, format!("Deleted {name}, with its worktree.")))
            }
            Answer::No => Ok(Outcome::say(format!("Kept {name}."))),
        }
    }
}

fn confirm(session: &Session) -> Result<Outcome> {
    let answered = |answer| Delete { answer, ..Delete::session(session.id()) };
    let mut rows = vec![answered(Answer::No).row("Keep it")];
    let at_stake = worktree::check_removable(session).err();
    if at_stake.is_some() {
        rows.push(Discard::of(session.id()).row("Discard only its worktree").described("It can be brought back."));
        rows.push(
            answered(Answer::Discard).row("Delete it with its worktree").described("Its work is lost.").destructive(),
        );
    } else {
        rows.push(
            answered(Answer::Yes).row("Delete it").described("With its checkpoints. Its branches stay.").destructive(),
        );
    }
    let title = format!("Delete \"{}\" for good?", text::line(&session.state().label(), 80));
    Ok(Outcome { text: at_stake.map(|why| why.to_string()), ..Menu { title, rows }.into() })
}

/// Says `text`, after any news of files that were put back before the deletion.
pub(super) fn say_after(recovered: Option<String>, text: String) -> Outcome {
    match recovered {
        Some(news) => Outcome::say(format!("{news}\n\n{text}")),
        None => Outcome::say(text),
    }
}
