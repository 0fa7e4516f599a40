//! Scheduled prompts, which the user makes with `/loop` and the model with the `Cron` tools. `timer` fires them.

mod timer;
mod tool;

use async_trait::async_trait;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
pub(crate) use timer::start as start_timer;
use tine_session::{Error, Pending, Result, Session, text};
use tine_store::EntryId;
use tine_store::record::Note;
use tine_store::record::work::{Schedule, Timing};
pub(crate) use tool::Cron;

use crate::turn::setup::situation_note;
use crate::turn_hooks::TurnHook;
use crate::work_facts;

/// For whoever has just made a schedule.
pub const CONDITIONS: &str =
    "It runs only while this session is open in an editor or the chat, for seven days at most.";
/// The letter of each unit of an interval, with its seconds.
pub const UNITS: [(char, u32); 4] = [('d', 86_400), ('h', 3_600), ('m', 60), ('s', 1)];
const LIFE_MILLIS: i64 = 7 * 24 * 3_600_000;
const MAX_SCHEDULES: usize = 50;
/// Every schedule is stored again each time that one fires.
const MAX_PROMPT_CHARS: usize = 4_000;

pub fn add(session: &Session, timing: Timing, prompt: &str) -> Pending<Schedule> {
    let prompt = prompt.trim().to_owned();
    work_facts::change(session, move |work| {
        if !(1..=MAX_PROMPT_CHARS).contains(&prompt.chars().count()) {
            return Err(Error::usage(format!("A scheduled prompt needs 1 to {MAX_PROMPT_CHARS} characters.")));
        }
        let now = text::now();
        let due = next(&timing, now)?;
        let expires = now + LIFE_MILLIS;
        if due >= expires {
            return Err(Error::usage("That would first run after it has expired. A schedule lasts seven days."));
        }
        if work.schedules.len() >= MAX_SCHEDULES {
            return Err(Error::failed(format!("{MAX_SCHEDULES} prompts are scheduled already. Cancel one first.")));
        }
        let id = EntryId::random().to_string()[..8].to_owned();
        let schedule = Schedule { id, prompt, timing, due, expires };
        work.schedules.push(schedule.clone());
        Ok(schedule)
    })
}

/// Cancels the schedule `id`, or with none all of them. Gives how many that were.
pub fn cancel(session: &Session, id: Option<String>) -> Pending<usize> {
    work_facts::change(session, move |work| {
        if work.schedules.is_empty() {
            return Err(Error::usage("Nothing is scheduled."));
        }
        let Some(id) = id else { return Ok(std::mem::take(&mut work.schedules).len()) };
        let Some(index) = work.schedules.iter().position(|schedule| schedule.id == id) else {
            let ids: Vec<_> = work.schedules.iter().map(|schedule| &*schedule.id).collect();
            return Err(Error::usage(format!("There is no schedule {id}. Use one of: {}.", ids.join(", "))));
        };
        work.schedules.remove(index);
        Ok(1)
    })
}

fn local(time: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(time).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// The first time after `now`.
fn next(timing: &Timing, now: i64) -> Result<i64> {
    let pattern = match timing {
        Timing::Every { seconds } => return Ok(now + i64::from(*seconds).max(1) * 1_000),
        Timing::Cron { pattern, .. } => pattern,
    };
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build();
    let next = parser.parse(pattern).and_then(|cron| cron.find_next_occurrence(&local(now - now % 1_000), false));
    let wrong =
        |error| Error::usage(format!("`{pattern}` names no time: {error}. Give five fields, as in `*/5 * * * *`."));
    Ok(next.map_err(wrong)?.timestamp().as_millisecond())
}

/// Such as `every 5m`.
pub fn how_often(timing: &Timing) -> String {
    match timing {
        Timing::Every { seconds } => {
            let (letter, unit) = UNITS.into_iter().find(|(_, unit)| seconds % unit == 0).unwrap_or(('s', 1));
            format!("every {}{letter}", seconds / unit)
        }
        Timing::Cron { pattern, recurring: true } => format!("at {pattern}"),
        Timing::Cron { recurring: false, .. } => "once".to_owned(),
    }
}

/// How often it runs, and when next.
pub fn times(schedule: &Schedule) -> String {
    format!("{}, next on {}", how_often(&schedule.timing), local(schedule.due).strftime("%a %b %-d at %H:%M"))
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn on_follow(&self, session: &Session) {
        timer::start(session);
    }

    fn situation(&self, session: &Session) -> Option<Note> {
        let line =
            |one: &Schedule| format!("\n- {} ({}): {}", one.id, how_often(&one.timing), text::line(&one.prompt, 100));
        let lines: String = session.state().facts.work.schedules.iter().map(line).collect();
        let now = (!lines.is_empty()).then(|| format!("These prompts are scheduled, and come by themselves:{lines}"));
        situation_note(session, "Schedules", now, "Nothing is scheduled now.")
    }
}
