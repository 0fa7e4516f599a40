//! `/comment` and `/comments`: remarks on lines, which go with the next prompt.

use tine_engine::{comments, prompt};
use tine_operations::rewind::report::relative;
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Error, Result, text};

use super::place::{Place, join_place, split_place};
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

const ADDRESS_THEM: &str = "Address my comments.";

pub(super) struct Comment {
    place: String,
    text: String,
}

impl Comment {
    pub fn on(place: String) -> Self {
        Self { place, text: String::new() }
    }
}

impl Command for Comment {
    const NAME: &str = "comment";
    const USAGE: &str = "FILE:LINE [TEXT]";
    const ABOUT: &str = "Comment on a line, for the next prompt";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let (place, text) = split_place(arguments);
        Ok(Self { place, text })
    }

    fn arguments(&self) -> String {
        join_place(&self.place, &self.text)
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let (path, (first, last)) = Place::parse(session, &self.place).selection(session, Self::NAME)?;
        let path = relative(&session.folder(), &path);
        let Some(said) = call.text(&self.text) else {
            let title = format!("Comment on {}:{first}", path.display());
            return Ok(if call.input.is_some() { Outcome::default() } else { self.ask(Field::line(title, "")) });
        };
        comments::add(session, &path, first, last, said)?;
        Ok(super::shown_in_files(call, "The comment goes with your next prompt."))
    }
}

#[derive(clap::Parser, Default)]
pub(super) struct Comments {
    /// Send them now
    #[arg(long)]
    send: bool,
    /// The id of one to take back.
    #[arg(long, hide = true)]
    remove: Option<String>,
}

impl Comments {
    pub fn sending() -> Self {
        Self { send: true, remove: None }
    }

    pub fn removing(id: impl ToString) -> Self {
        Self { send: false, remove: Some(id.to_string()) }
    }
}

impl Command for Comments {
    const NAME: &str = "comments";
    const USAGE: &str = "[--send]";
    const ABOUT: &str = "Send or remove the comments that wait for a prompt";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        Flags::default().switch("send", self.send).option("remove", &self.remove).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        if let Some(id) = self.remove {
            comments::remove(session, id)?;
            return Ok(super::shown_in_files(call, "Removed the comment."));
        }
        let waiting = comments::current(session)?;
        if waiting.is_empty() {
            return Err(Error::failed("No comment is waiting. /comment FILE:LINE adds one."));
        }
        if self.send {
            let request = call.block_on(prompt::prepare_literal(session, ADDRESS_THEM.to_owned()))?;
            let answer = call.block_on(crate::branches::start_turn(session, request, String::new()))?;
            return Ok(if answer.is_empty() { Outcome::default() } else { Outcome::say(answer.trim()) });
        }
        let mut rows = vec![Self::sending().row("Send them now")];
        for comment in &waiting {
            let row = Self::removing(comment.id).row(format!("Remove {}", comments::place(comment)));
            rows.push(row.described(text::line(&comment.text, 80)).destructive());
        }
        Ok(Menu { title: format!("{} for the next prompt", text::count(waiting.len(), "comment")), rows }.into())
    }
}
