//! `/compact`: replace history with a summary.

use tine_protocol::{CompactParams, Field, Outcome, PromptRef};
use tine_session::{Error, Result};

use super::compactions;
use super::receipt::receipt;
use crate::command::first_word;
use crate::{Command, Invocation};

pub enum Compact {
    /// Asks what the summary should keep, and then compacts.
    AskForFocus,
    Now {
        span: Span,
        /// What the summary should keep. It may be empty.
        focus: String,
    },
}

/// The part of the conversation to summarize.
pub enum Span {
    Usual,
    From(PromptRef),
    UpTo(PromptRef),
}

impl Compact {
    pub fn now() -> Self {
        Self::Now { span: Span::Usual, focus: String::new() }
    }
}

impl Command for Compact {
    const NAME: &str = "compact";
    const USAGE: &str = "[--from N|--up-to N] [FOCUS]";
    const ABOUT: &str = "Replace history with a summary";

    /// The focus is free text, so it is not split as a shell would.
    fn parse(arguments: &str) -> Result<Self> {
        let (flag, rest) = first_word(arguments);
        let span = match flag {
            "--ask" if rest.is_empty() => return Ok(Self::AskForFocus),
            "--from" => Span::From,
            "--up-to" => Span::UpTo,
            _ => return Ok(Self::Now { span: Span::Usual, focus: arguments.to_owned() }),
        };
        let (prompt, focus) = first_word(rest);
        if prompt.is_empty() {
            return Err(Error::usage(format!("{flag} needs a prompt's number.")));
        }
        if matches!(first_word(focus).0, "--from" | "--up-to") {
            return Err(Error::usage("Give one of --from and --up-to, once."));
        }
        let prompt = prompt.parse().map_or_else(|_| PromptRef::Item(prompt.into()), PromptRef::Number);
        Ok(Self::Now { span: span(prompt), focus: focus.to_owned() })
    }

    fn arguments(&self) -> String {
        let Self::Now { span, focus } = self else { return "--ask".to_owned() };
        let (flag, prompt) = match span {
            Span::Usual => return focus.clone(),
            Span::From(prompt) => ("--from", prompt),
            Span::UpTo(prompt) => ("--up-to", prompt),
        };
        let prompt = match prompt {
            PromptRef::Number(number) => number.to_string(),
            PromptRef::Item(item) => item.to_string(),
        };
        format!("{flag} {prompt} {focus}").trim_end().to_owned()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let Self::Now { span, focus } = self else {
            return Ok(Self::now().ask(Field::line("What should the summary keep? (optional)", "")));
        };
        let session = call.session()?;
        let mut params = CompactParams { focus: call.text(&focus).map(str::to_owned), ..CompactParams::default() };
        match span {
            Span::Usual => {}
            Span::From(prompt) => params.from = Some(prompt),
            Span::UpTo(prompt) => params.up_to = Some(prompt),
        }
        call.block_on(tine_engine::compact(session, params))?;
        // A client that follows the session gets the receipt as an item.
        if session.is_followed() {
            return Ok(Outcome::default());
        }
        let state = session.state();
        let Some((entry, compaction)) = compactions::in_force(&state).pop() else { return Ok(Outcome::default()) };
        let item = receipt(&state, entry, compaction);
        Ok(Outcome::say(format!("{}\n\n{}", item.title.unwrap_or_default(), item.text)))
    }
}
