//! `/effort`: how hard the model thinks.

use tine_protocol::{Menu, MenuRow, Outcome};
use tine_session::model::choice;
use tine_session::{Error, Result};
use tine_store::record::{Fact, Model};

use crate::{Command, Invocation};

#[derive(Clone, Copy)]
struct Level {
    name: &'static str,
    /// `None` leaves it to the model.
    effort: Option<tine_model::Effort>,
}

const LEVELS: [Level; 7] = [
    Level { name: "auto", effort: None },
    Level { name: "off", effort: Some(tine_model::Effort::Off) },
    Level { name: "low", effort: Some(tine_model::Effort::Low) },
    Level { name: "medium", effort: Some(tine_model::Effort::Medium) },
    Level { name: "high", effort: Some(tine_model::Effort::High) },
    Level { name: "xhigh", effort: Some(tine_model::Effort::Xhigh) },
    Level { name: "max", effort: Some(tine_model::Effort::Max) },
];

/// What `/effort` takes.
pub fn effort_names() -> [&'static str; 7] {
    LEVELS.map(|level| level.name)
}

pub fn effort_name(effort: Option<tine_model::Effort>) -> &'static str {
    LEVELS.into_iter().find(|level| level.effort == effort).map_or("auto", |level| level.name)
}

/// With no level, it offers them all.
pub(super) struct Effort(Option<Level>);

impl Command for Effort {
    const NAME: &str = "effort";
    const USAGE: &str = "[LEVEL]";
    const ABOUT: &str = "Choose how hard the model thinks";

    fn parse(arguments: &str) -> Result<Self> {
        let level = LEVELS.into_iter().find(|level| level.name.eq_ignore_ascii_case(arguments));
        if level.is_none() && !arguments.is_empty() {
            return Err(Error::usage(format!("Choose one of: {}.", effort_names().join(", "))));
        }
        Ok(Self(level))
    }

    fn arguments(&self) -> String {
        self.0.map_or("", |level| level.name).to_owned()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let profile = choice::choose(&*call.fresh_config()?, &session.state().facts)?;
        let Some(level) = self.0 else { return Ok(menu(profile.effort)) };
        session.set(Fact::Model(Model { effort: level.effort, ..choice::record(&profile) })).wait()?;
        Ok(Outcome::say(format!("From the next prompt on, the effort is {}.", level.name)))
    }
}

fn menu(current: Option<tine_model::Effort>) -> Outcome {
    let row = |level: Level| MenuRow {
        description: (level.effort == current).then(|| "current".to_owned()),
        ..Effort(Some(level)).row(level.name)
    };
    Menu { title: "How hard the model thinks".to_owned(), rows: LEVELS.map(row).into() }.into()
}
