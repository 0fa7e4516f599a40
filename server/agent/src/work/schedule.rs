//! Scheduled prompts: `/loop` for the user, and the `Cron` tools for the model. `timer` fires them.

use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::Deserialize;
use serde_json::json;
use tine_protocol::{Field, Menu, MenuRow, Outcome};
use tine_store::EntryId;
use tine_store::record::Note;
use tine_store::record::work::{Schedule, Timing};

use super::{change, standing};
use crate::commands::{self, Invocation};
use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Error, Result, Session, Turn, text};

/// The label of the note that a schedule of the model's starts a turn with.
pub(super) const FIRED: &str = "Scheduled prompt";
const LIFE_SECONDS: u32 = 7 * 24 * 3600;
const DEFAULT_SECONDS: u32 = 600;
const MAX_SCHEDULES: usize = 50;
/// Every schedule is stored again each time that one fires.
const MAX_PROMPT_CHARS: usize = 4_000;
const UNITS: [(char, u32); 4] = [('d', 86_400), ('h', 3_600), ('m', 60), ('s', 1)];
const TERMS: &str = "It runs only while this session is open in an editor or the chat, for seven days at most.";

pub(super) const CREATE: AgentTool = AgentTool {
    name: "CronCreate",
    spec: || {
        let properties = json!({
            "cron": { "type": "string", "description": "Minute, hour, day of month, month and weekday, in local time" },
            "prompt": { "type": "string" },
            "recurring": { "type": "boolean", "description": "Default true; false fires once" },
        });
        spec("CronCreate", &format!("Schedule a prompt for yourself. {TERMS}"), properties, &["cron", "prompt"])
    },
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, call| Box::pin(async move { create(turn, call) }),
};

pub(super) const LIST: AgentTool = AgentTool {
    name: "CronList",
    spec: || spec("CronList", "List the scheduled prompts.", json!({}), &[]),
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, _| {
        let line = |one: &Schedule| format!("{}: {}: {}", one.id, times(one), one.prompt);
        let lines: Vec<_> = turn.session.state().facts.work.schedules.iter().map(line).collect();
        Box::pin(async move {
            Ok(Done::ok(if lines.is_empty() { "Nothing is scheduled.".into() } else { lines.join("\n") }))
        })
    },
};

pub(super) const DELETE: AgentTool = AgentTool {
    name: "CronDelete",
    spec: || spec("CronDelete", "Cancel a scheduled prompt.", json!({ "id": { "type": "string" } }), &["id"]),
    deferred: true,
    parallel: false,
    harmless: true,
    run: |turn, call| {
        #[derive(Deserialize)]
        struct Arguments {
            id: String,
        }
        Box::pin(async move { cancel(&turn.session, &arguments::<Arguments>(call)?.id).map(Done::ok) })
    },
};

fn local(time: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(time).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// The first time after `now`.
pub(super) fn next(timing: &Timing, now: i64) -> Result<i64> {
    match timing {
        Timing::Every { seconds } => Ok(now + i64::from(*seconds).max(1) * 1_000),
        Timing::Cron { pattern, .. } => {
            let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build();
            let next =
                parser.parse(pattern).and_then(|cron| cron.find_next_occurrence(&local(now - now % 1_000), false));
            let wrong = |error| {
                Error::usage(format!("`{pattern}` names no time: {error}. Give five fields, as in `*/5 * * * *`."))
            };
            Ok(next.map_err(wrong)?.timestamp().as_millisecond())
        }
    }
}

fn rhythm(timing: &Timing) -> String {
    match timing {
        Timing::Every { seconds } => {
            let (letter, unit) = UNITS.into_iter().find(|(_, unit)| seconds % unit == 0).unwrap_or(('s', 1));
            format!("every {}{letter}", seconds / unit)
        }
        Timing::Cron { pattern, recurring: true } => format!("at {pattern}"),
        Timing::Cron { recurring: false, .. } => "once".to_owned(),
    }
}

fn times(schedule: &Schedule) -> String {
    format!("{}, next on {}", rhythm(&schedule.timing), local(schedule.due).strftime("%a %b %-d at %H:%M"))
}

fn add(session: &Session, timing: Timing, prompt: &str) -> Result<Schedule> {
    if !(1..=MAX_PROMPT_CHARS).contains(&prompt.trim().chars().count()) {
        return Err(Error::usage(format!("A scheduled prompt needs 1 to {MAX_PROMPT_CHARS} characters.")));
    }
    let (now, id) = (text::now(), EntryId::random().to_string()[..8].to_owned());
    let (due, expires) = (next(&timing, now)?, now + i64::from(LIFE_SECONDS) * 1_000);
    if due >= expires {
        return Err(Error::usage("That would first run after it has expired. A schedule lasts seven days."));
    }
    let schedule = Schedule { id, prompt: prompt.trim().to_owned(), timing, due, expires };
    change(session, |work| {
        if work.schedules.len() >= MAX_SCHEDULES {
            return Err(Error::failed(format!("{MAX_SCHEDULES} prompts are scheduled already. Cancel one first.")));
        }
        work.schedules.push(schedule.clone());
        Ok(schedule)
    })
}

fn cancel(session: &Session, id: &str) -> Result<String> {
    change(session, |work| {
        let before = work.schedules.len();
        work.schedules.retain(|schedule| id != "all" && schedule.id != id);
        match before - work.schedules.len() {
            0 if before > 0 => {
                let ids: Vec<_> = work.schedules.iter().map(|schedule| &*schedule.id).collect();
                Err(Error::usage(format!("There is no schedule {id}. Use one of: {}.", ids.join(", "))))
            }
            0 => Err(Error::usage("Nothing is scheduled.")),
            cancelled => Ok(format!("Cancelled {}.", text::count(cancelled, "scheduled prompt"))),
        }
    })
}

fn create(turn: &Turn, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        cron: String,
        prompt: String,
        recurring: Option<bool>,
    }
    let Arguments { cron: pattern, prompt, recurring } = arguments(call)?;
    let schedule = add(&turn.session, Timing::Cron { pattern, recurring: recurring.unwrap_or(true) }, &prompt)?;
    Ok(Done::ok(format!(
        "Scheduled as {}: {}. {TERMS} The user can cancel it with /loop.",
        schedule.id,
        times(&schedule)
    )))
}

/// Such as `90s`, `5m` or `2h`. One too long to count is as long as can be.
fn interval(word: &str) -> Option<u32> {
    let word = word.to_ascii_lowercase();
    let (number, unit) = UNITS.into_iter().find_map(|(letter, unit)| Some((word.strip_suffix(letter)?, unit)))?;
    let number = number.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some((number * f64::from(unit)) as u32)
}

pub(super) async fn command(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let Some(typed) = call.text() else { return Ok(list(session)) };
    let (first, rest) = typed.split_once(char::is_whitespace).map_or((typed, ""), |(first, rest)| (first, rest.trim()));
    if matches!(first, "cancel" | "stop" | "clear") && !rest.contains(char::is_whitespace) {
        return cancel(session, if rest.is_empty() { "all" } else { rest }).map(Outcome::say);
    } else if typed == "list" {
        return Ok(list(session));
    }
    let (seconds, typed) = interval(first).map_or((DEFAULT_SECONDS, typed), |seconds| (seconds, rest));
    if seconds == 0 || typed.is_empty() {
        return Err(Error::usage(
            "Write /loop INTERVAL PROMPT, with a second or more, as in `/loop 5m check the build`.",
        ));
    } else if commands::is_own(session, typed)? {
        return Err(Error::usage("/loop repeats a prompt or a skill, not one of Tine's own commands."));
    }
    let prompt = session.prepare(typed.to_owned(), Vec::new()).await?;
    let schedule = add(session, Timing::Every { seconds }, typed)?;
    if let Err(error) = session.submit(prompt, !call.agent.options.scripted) {
        cancel(session, &schedule.id)?;
        return Err(error);
    }
    Ok(Outcome::say(format!(
        "Running it now, then {}. {TERMS} `/loop cancel {}` ends it.",
        rhythm(&schedule.timing),
        schedule.id
    )))
}

fn list(session: &Session) -> Outcome {
    let row = |one: &Schedule| {
        MenuRow::new(text::line(&one.prompt, 80), format!("/loop cancel {}", one.id)).described(times(one))
    };
    let rows: Vec<_> = session.state().facts.work.schedules.iter().map(row).collect();
    match rows.is_empty() {
        true if session.agent.options.scripted => Outcome::say("Nothing is scheduled."),
        true => Field::line("Nothing is scheduled. Interval and prompt to repeat", "10m ").ask("/loop"),
        false => Menu { title: "Scheduled prompts: pick one to cancel it".to_owned(), rows }.into(),
    }
}

pub(super) fn note(session: &Session) -> Option<Note> {
    let line = |one: &Schedule| format!("\n- {} ({}): {}", one.id, rhythm(&one.timing), text::line(&one.prompt, 100));
    let lines: String = session.state().facts.work.schedules.iter().map(line).collect();
    let now = (!lines.is_empty()).then(|| format!("These prompts are scheduled, and come by themselves:{lines}"));
    standing(session, "Schedules", now, "Nothing is scheduled now.")
}
