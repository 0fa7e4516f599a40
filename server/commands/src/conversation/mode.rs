//! `/mode`: choose what Tine may do without asking.

use tine_protocol::{Menu, Mode, Outcome};
use tine_session::{Error, Result};

use crate::{Command, Invocation};

pub enum SetMode {
    Pick,
    /// Steps through the three everyday modes.
    Next,
    To(Mode),
}

impl Command for SetMode {
    const NAME: &str = "mode";
    const USAGE: &str = "[MODE|next]";
    const ABOUT: &str = "Choose what Tine may do without asking";

    fn parse(arguments: &str) -> Result<Self> {
        match arguments {
            "" => Ok(Self::Pick),
            "next" => Ok(Self::Next),
            name => name.parse().map(Self::To).map_err(Error::Usage),
        }
    }

    fn arguments(&self) -> String {
        match self {
            Self::Pick => String::new(),
            Self::Next => "next".to_owned(),
            Self::To(mode) => mode.name().to_owned(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let mode = match self {
            Self::Pick => return Ok(menu(session.mode()).into()),
            Self::Next => next(session.mode()),
            Self::To(mode) => mode,
        };
        session.set_mode(mode).wait()?;
        // A screen shows the mode all the time.
        if call.client.abilities.screen {
            return Ok(Outcome::default());
        }
        Ok(Outcome::say(format!("The mode is now {}.", mode.name())))
    }
}

fn next(mode: Mode) -> Mode {
    match mode {
        Mode::Default => Mode::AcceptEdits,
        Mode::AcceptEdits => Mode::Plan,
        _ => Mode::Default,
    }
}

fn menu(current: Mode) -> Menu {
    let row = |mode: Mode| {
        let mark = if mode == current { " (current)" } else { "" };
        SetMode::To(mode).row(mode.name()).described(format!("{}{mark}", about(mode)))
    };
    Menu { title: "Permission mode".to_owned(), rows: Mode::ALL.map(row).into() }
}

pub fn about(mode: Mode) -> &'static str {
    match mode {
        Mode::Default => "Ask before edits and commands",
        Mode::AcceptEdits => "Edit the project unasked; ask before commands",
        Mode::Plan => "Read only, until you accept a plan",
        Mode::Auto => "Edit unasked, and run commands in a sandbox",
        Mode::DontAsk => "Refuse whatever would need asking",
        Mode::BypassPermissions => "Never ask; only deny rules hold",
    }
}
