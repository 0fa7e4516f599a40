//! `/accept`: keep changes, so that they are no longer marked in the files.

use tine_operations::review::{inline_edit, keep_all};
use tine_protocol::Outcome;
use tine_session::Result;

use super::place::Target;
use crate::command::parse_flags;
use crate::{Command, Invocation};

#[derive(clap::Parser, Default)]
pub(super) struct Keep {
    #[command(flatten)]
    pub target: Target,
}

impl Command for Keep {
    const NAME: &str = "accept";
    const USAGE: &str = "[FILE[:LINE]]";
    const ABOUT: &str = "Accept a hunk, a file or all changes, and take their marks away";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        self.target.flags().finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        if self.target.place.is_none() {
            keep_all(session)?;
        } else {
            for (file, hunks) in self.target.find(session)? {
                file.keep(hunks.as_deref())?;
            }
            inline_edit::forget_finished(session)?;
        }
        Ok(super::shown_in_files(call, "Kept."))
    }
}
