//! `/window`: the size of the context window, and where that figure is from.

use tine_engine::model::window::infer_window;
use tine_protocol::Outcome;
use tine_session::model::{Findings, choose, facts};
use tine_session::{Error, Result};

use crate::{Command, Invocation};

pub(super) enum Window {
    Show,
    /// Drops the limits that were learned from the endpoint's refusals.
    Forget,
}

impl Command for Window {
    const NAME: &str = "window";
    const USAGE: &str = "[forget]";
    const ABOUT: &str = "Show the context window, and where that figure is from";

    fn parse(arguments: &str) -> Result<Self> {
        match arguments {
            "" => Ok(Self::Show),
            "forget" => Ok(Self::Forget),
            _ => Err(Error::usage("/window takes only `forget`. To set a size, put `window` in a profile.")),
        }
    }

    fn arguments(&self) -> String {
        match self {
            Self::Show => String::new(),
            Self::Forget => "forget".to_owned(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let config = call.fresh_config()?;
        let session = call.session()?;
        let mut profile = choose(&config, &session.state().facts)?;
        if let Self::Forget = self {
            Findings::change(call.host(), &profile, |findings| {
                findings.token_limit = None;
                findings.asked = 0;
            })?;
            profile.inferred_window = None;
            infer_window(session, None).wait()?;
            session.configure().wait()?;
        }
        let explained = facts::of(call.host(), &config, Some(&profile), &profile.model);
        let limits = explained.facts.limits;
        let compaction = if limits.auto_compact {
            format!("Compaction starts at {}.", limits.trigger())
        } else {
            "Automatic compaction is off.".to_owned()
        };
        Ok(Outcome::say(format!("{} {compaction}", explained.explain())))
    }
}
