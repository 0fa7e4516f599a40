//! `/clear` and `/new`: start a fresh session.

use tine_engine::{Leaving, supervisor};
use tine_operations::sessions::{is_worth_keeping, rename, start_after};
use tine_protocol::Outcome;
use tine_session::{Result, text};

use super::resume::{Resume, add_notice};
use super::target::called;
use crate::{Command, Invocation};

pub(super) struct Clear {
    /// For the session that is left behind.
    name: String,
}

impl Command for Clear {
    const NAME: &str = "clear";
    const ALIASES: &[&str] = &["reset"];
    const USAGE: &str = "[NAME]";
    const ABOUT: &str = "Start a fresh session, and name the one left behind";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { name: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.name.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let old = call.session()?;
        if let Some(name) = call.text(&self.name) {
            rename(old, name)?;
        }
        call.block_on(async {
            supervisor::leave(old, Leaving::Clear).await;
            Ok(())
        })?;
        let new = start_after(old, &call.folder)?;
        let mut snapshot = call.feed.follow(&new, None)?;
        if is_worth_keeping(old) && old.view().log_path.is_some() {
            let back = Resume::session(old.id());
            let notice = format!("Started a fresh session. {} is kept: {}", called(old), text::code(back.line()));
            add_notice(&mut snapshot, notice);
            snapshot.actions.push(back.action("previous", "Go back to it"));
        }
        Ok(Outcome { open: Some(snapshot), clear: Some(true), ..Outcome::default() })
    }
}

/// The same as `/clear`. It is not an alias, since this name alone yields to a user's skill.
pub(super) struct New(Clear);

impl Command for New {
    const NAME: &str = "new";
    const USAGE: &str = "[NAME]";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Clear::parse(arguments).map(Self)
    }

    fn arguments(&self) -> String {
        self.0.arguments()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        self.0.run(call)
    }
}
