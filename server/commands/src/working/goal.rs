//! `/goal`: keep working until a condition holds.

use tine_engine::goals;
use tine_protocol::{Field, Outcome};
use tine_session::{Error, Result, Session, text};
use tine_store::record::work;

use crate::command::first_word;
use crate::{Command, Invocation};

const DEFAULT_ROUNDS: u32 = 25;
const MAX_CONDITION_CHARS: usize = 4_000;

pub enum Goal {
    /// Describes the goal, or asks for one.
    Show,
    Set {
        goal: work::Goal,
        /// The conversation shows the command as it was typed.
        typed: String,
    },
    Clear,
    Pause,
    Resume,
}

impl Command for Goal {
    const NAME: &str = "goal";
    const USAGE: &str = "[CONDITION|clear|pause|resume]";
    const ABOUT: &str = "Keep working until a condition holds";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(match arguments {
            "" => Self::Show,
            "clear" | "stop" | "off" | "reset" | "none" | "cancel" => Self::Clear,
            "pause" => Self::Pause,
            "resume" => Self::Resume,
            typed => Self::Set { goal: parse_goal(typed)?, typed: typed.to_owned() },
        })
    }

    fn arguments(&self) -> String {
        let arguments = match self {
            Self::Show => "",
            Self::Set { typed, .. } => typed,
            Self::Clear => "clear",
            Self::Pause => "pause",
            Self::Resume => "resume",
        };
        arguments.to_owned()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let command = match &call.input {
            Some(answer) => Self::parse(answer.trim())?,
            None => self,
        };
        let line = command.line();
        let current = session.state().facts.work.goal.clone();
        match (command, current) {
            (Self::Show, Some(goal)) => return Ok(describe(session, &goal)),
            (Self::Show, None) if call.client.abilities.screen => {
                return Ok(Self::Show.ask(Field::line("Keep working until…", "")));
            }
            (Self::Show, None) => return Ok(Outcome::say("No goal is set.")),
            (Self::Clear, _) => return clear(session),
            (Self::Pause | Self::Resume, None) => {
                return Err(Error::failed("No goal is set. /goal CONDITION sets one."));
            }
            (Self::Pause, Some(_)) => call.block_on(goals::pause(session))?,
            (Self::Set { goal, .. }, _) | (Self::Resume, Some(goal)) => {
                call.block_on(goals::pursue(session, goal, line, call.take_attachments()))?;
            }
        }
        Ok(Outcome::default())
    }
}

/// `[--rounds N] [--budget USD] CONDITION`. The condition is free text, so it is not split as a shell would.
fn parse_goal(mut typed: &str) -> Result<work::Goal> {
    let usage = || Error::usage("Write /goal [--rounds N] [--budget USD] CONDITION, with numbers above 0.");
    let mut goal = work::Goal { max_rounds: DEFAULT_ROUNDS, ..work::Goal::default() };
    while typed.starts_with("--") {
        let (flag, rest) = first_word(typed);
        let (value, rest) = first_word(rest);
        match flag {
            _ if rest.is_empty() => return Err(usage()),
            "--rounds" => goal.max_rounds = value.parse().ok().filter(|&rounds| rounds > 0).ok_or_else(usage)?,
            "--budget" => {
                let usd = value.trim_start_matches('$').parse().ok().filter(|usd: &f64| usd.is_finite() && *usd > 0.0);
                goal.budget_usd = Some(usd.ok_or_else(usage)?);
            }
            _ => return Err(usage()),
        }
        typed = rest;
    }
    if typed.chars().count() > MAX_CONDITION_CHARS {
        return Err(Error::usage(format!(
            "A goal can have {MAX_CONDITION_CHARS} characters. Put the details in a file."
        )));
    }
    Ok(work::Goal { condition: typed.to_owned(), ..goal })
}

fn clear(session: &Session) -> Result<Outcome> {
    Ok(Outcome::say(match goals::clear(session).wait()? {
        Some(goal) => format!("Cleared the goal {}.", text::code(text::line(&goal.condition, 200))),
        None => "No goal is set.".to_owned(),
    }))
}

fn describe(session: &Session, goal: &work::Goal) -> Outcome {
    let is_priced = session.model().price.is_some();
    let cost = text::money(is_priced.then(|| goals::spent(session, goal)));
    let budget = goal.budget_usd.map(|usd| format!(" of {}", text::money(Some(usd)))).unwrap_or_default();
    let mut said = format!(
        "Goal{}:\n{}\nRounds: {} of {}. Cost: {cost}{budget}.",
        if goal.paused { ", paused" } else { "" },
        text::block("text", &goal.condition),
        goal.rounds,
        goal.max_rounds,
    );
    if !goal.reason.is_empty() {
        said.push_str(&format!(" Last verdict: {}", text::code(&goal.reason)));
    }
    let toggle =
        if goal.paused { Goal::Resume.action("resume", "Resume") } else { Goal::Pause.action("pause", "Pause") };
    Outcome { actions: Some(vec![toggle, Goal::Clear.action("clear", "Clear")]), ..Outcome::say(said) }
}
