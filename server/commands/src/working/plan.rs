//! `/plan`: read only, until the user accepts a plan.

use tine_engine::{enter_plan_mode, prompt};
use tine_protocol::Outcome;
use tine_session::{Error, Result};

use crate::command::document;
use crate::{Command, Invocation};

pub enum Plan {
    Enter,
    /// Enters plan mode, and sends this prompt.
    Prompt(String),
    /// Opens the plan that was last accepted.
    Show,
}

impl Command for Plan {
    const NAME: &str = "plan";
    const USAGE: &str = "[PROMPT|show]";
    const ABOUT: &str = "Plan first: read only, until you accept a plan";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(match arguments {
            "" => Self::Enter,
            "show" | "open" => Self::Show,
            typed => Self::Prompt(typed.to_owned()),
        })
    }

    fn arguments(&self) -> String {
        match self {
            Self::Enter => String::new(),
            Self::Prompt(typed) => typed.clone(),
            Self::Show => "show".to_owned(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let accepted = session.state().carried.plan.clone();
        match self {
            Self::Enter => {
                enter_plan_mode(session).wait()?;
                let actions = accepted.is_some().then(|| vec![Self::Show.action("open", "Show the last plan")]);
                Ok(Outcome { actions, ..Outcome::say("Plan mode is on: Tine only reads until you accept a plan.") })
            }
            Self::Prompt(typed) => {
                let prompt = call.block_on(prompt::prepare(session, typed, call.take_attachments()))?;
                enter_plan_mode(session).wait()?;
                call.block_on(prompt::submit(session, prompt))?;
                Ok(Outcome::default())
            }
            Self::Show => {
                let text =
                    accepted.ok_or_else(|| Error::failed("No plan has been accepted here. /plan starts one."))?;
                Ok(document("Plan".to_owned(), "markdown", text))
            }
        }
    }
}
