//! `/loop`: repeat a prompt, and list or cancel what is scheduled.

use tine_engine::{prompt, schedules};
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Error, Result, Session, text};
use tine_store::record::work::{Schedule, Timing};

use crate::command::first_word;
use crate::{Command, Invocation, is_own};

const DEFAULT_SECONDS: u32 = 600;

pub enum Loop {
    /// Lists what is scheduled, or asks what to repeat.
    List,
    Repeat {
        seconds: u32,
        prompt: String,
    },
    /// The schedule with this id, or all of them.
    Cancel(Option<String>),
}

impl Command for Loop {
    const NAME: &str = "loop";
    const USAGE: &str = "[[INTERVAL] PROMPT|cancel ID]";
    const ABOUT: &str = "Repeat a prompt, or list what is scheduled";

    fn parse(arguments: &str) -> Result<Self> {
        if matches!(arguments, "" | "list") {
            return Ok(Self::List);
        }
        let (first, rest) = first_word(arguments);
        if matches!(first, "cancel" | "stop" | "clear") && !rest.contains(char::is_whitespace) {
            let is_for_all = matches!(rest, "" | "all");
            return Ok(Self::Cancel((!is_for_all).then(|| rest.to_owned())));
        }
        match parse_interval(first) {
            None => Ok(Self::Repeat { seconds: DEFAULT_SECONDS, prompt: arguments.to_owned() }),
            Some(seconds) if seconds > 0 && !rest.is_empty() => Ok(Self::Repeat { seconds, prompt: rest.to_owned() }),
            Some(_) => Err(Error::usage(
                "Write /loop INTERVAL PROMPT, with a second or more, as in `/loop 5m check the build`.",
            )),
        }
    }

    fn arguments(&self) -> String {
        match self {
            Self::List => String::new(),
            Self::Repeat { seconds, prompt } => format!("{seconds}s {prompt}"),
            Self::Cancel(id) => format!("cancel {}", id.as_deref().unwrap_or("all")),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let command = match &call.input {
            Some(answer) => Self::parse(answer.trim())?,
            None => self,
        };
        match command {
            Self::List => Ok(list(session)),
            Self::Repeat { seconds, prompt } => repeat(call, seconds, &prompt),
            Self::Cancel(id) => {
                let cancelled = schedules::cancel(session, id).wait()?;
                Ok(Outcome::say(format!("Cancelled {}.", text::count(cancelled, "scheduled prompt"))))
            }
        }
    }
}

/// The seconds of a word such as `90s`, `5m` or `2h`. One too long to count is as long as can be.
fn parse_interval(word: &str) -> Option<u32> {
    let word = word.to_ascii_lowercase();
    let (number, unit) =
        schedules::UNITS.into_iter().find_map(|(letter, unit)| Some((word.strip_suffix(letter)?, unit)))?;
    let number = number.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some((number * f64::from(unit)) as u32)
}

fn repeat(call: &Invocation, seconds: u32, typed: &str) -> Result<Outcome> {
    let session = call.session()?;
    if is_own(session, typed)? {
        return Err(Error::usage("/loop repeats a prompt or a skill, not one of Tine's own commands."));
    }
    let prompt = call.block_on(prompt::prepare(session, typed.to_owned(), call.take_attachments()))?;
    let schedule = schedules::add(session, Timing::Every { seconds }, typed).wait()?;
    if let Err(error) = call.block_on(prompt::submit(session, prompt)) {
        schedules::cancel(session, Some(schedule.id)).wait()?;
        return Err(error);
    }
    Ok(Outcome::say(format!(
        "Running it now, then {}. {} `{}` ends it.",
        schedules::how_often(&schedule.timing),
        schedules::CONDITIONS,
        Loop::Cancel(Some(schedule.id)).line(),
    )))
}

fn list(session: &Session) -> Outcome {
    let row = |schedule: &Schedule| {
        let cancel = Loop::Cancel(Some(schedule.id.clone()));
        cancel.row(text::line(&schedule.prompt, 80)).described(schedules::times(schedule)).destructive()
    };
    let rows: Vec<_> = session.state().facts.work.schedules.iter().map(row).collect();
    if !rows.is_empty() {
        Menu { title: "Scheduled prompts: pick one to cancel it".to_owned(), rows }.into()
    } else if session.client.abilities.screen {
        Loop::List.ask(Field::line("Nothing is scheduled. Interval and prompt to repeat", "10m "))
    } else {
        Outcome::say("Nothing is scheduled.")
    }
}
